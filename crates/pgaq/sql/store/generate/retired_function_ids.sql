-- The functions that are left from an earlier release, for the calls that were running during the
-- upgrade; see install/sweep.sql. Nothing may be generated from them.
create or replace function pgaq_private.retired_function_ids() returns setof oid
language sql stable as $$
  select id from pgaq_private.retired_functions, to_regprocedure(signature) id where id is not null
$$;
