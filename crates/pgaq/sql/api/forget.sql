create or replace function pgaq.forget(queue text, id bigint, consumer text default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return (select coalesce(bool_or(pgaq_store.remove_unprocessed(q, -c.lane, id)), false) from pgaq_private.lanes_named(q, consumer, 'forget') c (lane));
end $$;
comment on function pgaq.forget is 'Removes a processed message before its retention ends; false if it is not there';
