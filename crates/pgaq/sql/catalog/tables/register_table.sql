-- Creates a queue table with its exception queue, and gives its id. The caller holds the catalog
-- lock.
create or replace function pgaq_private.register_table(
  name text, payload_type regtype, tablespace text
) returns int language plpgsql as $$
declare
  new_id int;
  exceptions pgaq_private.queues;
begin
  -- 1. An old snapshot does not show a newer table of this name. ON CONFLICT then raises 40001.
  insert into pgaq_private.queue_tables (name, payload_type) values (name, payload_type)
  on conflict do nothing returning id into strict new_id;

  -- 2. The default table's storage comes from a migration, and its functions from store/table.
  if not pgaq_private.is_default_table(new_id) then
    perform pgaq_private.create_table_store(new_id, tablespace);
  end if;

  -- 3. The table and its exception queue refer to each other.
  exceptions := pgaq_private.register_queue(name || '_exceptions', 'exception', new_id, false);
  update pgaq_private.queue_tables set exception_queue_id = exceptions.id where id = new_id;
  return new_id;
end $$;
