-- pgaq.held_LANE: the rows that this transaction has taken with `hold`. SKIP LOCKED does not skip
-- a transaction's own locks, so without this it would be given them again.

create or replace function pgaq_private.held_rows(lane int)
returns tid[] language sql stable as $$
  select nullif(current_setting('pgaq.held_' || lane::text, true), '')::tid[]
$$;

create or replace function pgaq_private.save_held_rows(lane int, tids tid[])
returns text language sql as $$
  select set_config('pgaq.held_' || lane::text, tids::text, true)
$$;
