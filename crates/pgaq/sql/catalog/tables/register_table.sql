-- Creates a queue table with its exception queue.
create or replace function pgaq_private.register_table(name text, payload_type regtype, tablespace text) returns int
language plpgsql as $$
declare
  made int;
  exceptions pgaq_private.queues;
begin
  insert into pgaq_private.queue_tables (name, payload_type) values (name, payload_type) returning id into made;
  if made <> 1 then  -- the default table is made by a migration
    perform pgaq_private.create_table_store(made, tablespace);
  end if;
  exceptions := pgaq_private.register_queue(name || '_exceptions', 'exception', made, false);
  update pgaq_private.queue_tables set exception_queue_id = exceptions.id where id = made;
  return made;
end $$;
