-- pgaq.group: the id that the messages of this transaction share on grouped queues.

-- The casts refuse a setting that the caller has filled with something other than a number.
create or replace function pgaq_private.current_group()
returns text language sql as $$
  select coalesce(
    nullif(current_setting('pgaq.group', true), ''),
    set_config('pgaq.group', pgaq_private.new_id()::text, true)
  )::bigint::text
$$;

-- The next message of this transaction starts a new group.
create or replace function pgaq_private.end_group()
returns text language sql as $$
  select set_config('pgaq.group', '', true)
$$;
