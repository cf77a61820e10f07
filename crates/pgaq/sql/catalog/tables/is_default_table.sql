-- The default queue table is the first. It is the model of every other, and is never dropped.
create or replace function pgaq_private.is_default_table(table_id int) returns boolean
language sql immutable as $$
  select table_id = 1
$$;
