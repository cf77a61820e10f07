create or replace function pgaq.cancel(queue text, id bigint, consumer text default null) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  cancelled boolean;
begin
  select coalesce(bool_or(pgaq_store.remove_unprocessed(q, c.lane, id)), false) into cancelled from pgaq_private.lanes_named(q, consumer, 'cancel') c (lane);
  perform pgaq_private.fail_dependents(array[id]) where cancelled;
  return cancelled;
end $$;
comment on function pgaq.cancel is 'Removes a message unprocessed, for one consumer or all; false if it is gone, held or leased';
