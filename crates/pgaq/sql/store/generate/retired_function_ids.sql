-- The functions that are left from an earlier release, for the calls that were running during the
-- upgrade; see install/sweep.sql. Nothing may be generated from them.
create or replace function pgaq_private.retired_function_ids() returns setof oid
language sql stable set search_path = pg_catalog, pg_temp set quote_all_identifiers = off as $$
  select oid from pg_proc
  where exists (select from pgaq_private.retired_functions)  -- which nearly always ends it
    and oid::regprocedure::text in (select signature from pgaq_private.retired_functions)
$$;
