-- The generator serves two families, each known by the letter that its members' names start with:
-- 't' for queue tables and 'r' for rings. store/entry_points.sql says what it makes, and why.
-- Whoever generates holds the lock on the catalog.

-- How the names of a family's models start. PostgreSQL folds the rN_ of the source to rn_.
create or replace function pgaq_private.store_model_prefix(family text)
returns text language sql immutable as $$
  select case family when 't' then 't1_' when 'r' then 'rn_' end
$$;

-- The ids of a family's members, in ascending order.
create or replace function pgaq_private.store_members(family text)
returns int[] language sql stable as $$
  select case family
    when 't' then array(select id from pgaq_private.queue_tables order by id)
    when 'r' then array(select id from pgaq_private.rings order by id)
  end
$$;

-- The functions whose names start with a prefix, each with the rest of its name. Those that an
-- upgrade has retired, and keeps only for calls that were running, are left out.
create or replace function pgaq_private.store_functions(prefix text)
returns table (oid oid, name text) language sql stable as $$
  select p.oid, substr(p.proname, length(prefix) + 1)
  from pg_proc p
  where p.pronamespace = 'pgaq_store'::regnamespace
    -- As a range, so that the index on names serves it.
    and p.proname >= prefix::name and p.proname < (prefix || '~')::name
    and p.oid not in (select pgaq_private.retired_function_ids())
$$;
