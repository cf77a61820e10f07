create or replace function pgaq.drop_queue_table(name text, force boolean default false) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  t pgaq_private.queue_tables;
  q pgaq_private.queues;
begin
  perform pgaq_private.require_owner('drop a queue table');
  perform pgaq_private.lock_catalog();
  select * into t from pgaq_private.queue_tables qt where qt.name = drop_queue_table.name;
  if not found then
    raise exception 'queue table "%" does not exist', name using errcode = 'AQ008', hint = 'See pgaq.queue_tables.';
  elsif t.id = 1 then
    raise exception 'the default queue table cannot be dropped' using errcode = 'AQ010', hint = 'Drop its queues instead.';
  end if;

  select * into q from pgaq_private.queues where table_id = t.id and id <> t.exception_queue_id limit 1;
  if found and force is not true then
    raise exception 'queue table "%" still holds queue "%"', name, q.name
      using errcode = 'AQ010', hint = 'Drop its queues first, or pass force => true.';
  end if;
  update pgaq_private.queues set exception_queue_id = null where table_id = t.id;
  for q in select * from pgaq_private.queues where table_id = t.id order by id = t.exception_queue_id loop
    perform pgaq_private.remove_queue(q);
  end loop;

  delete from pgaq_private.queue_tables where id = t.id;
  perform pgaq_private.drop_table_store(t.id);
end $$;
comment on function pgaq.drop_queue_table is 'Drops a queue table and its exception queue; with force, its queues too';
