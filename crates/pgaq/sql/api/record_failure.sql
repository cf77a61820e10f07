create or replace function pgaq.record_failure(queue text, id bigint, error text, consumer text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
begin
  if id is null then
    raise exception 'queue "%": the message''s id is null', queue using errcode = 'AQ006', hint = 'Pass the id that dequeue gave.';
  end if;
  perform pgaq_private.note_failure(q.id, consumer, id, error);
  if q.kind <> 'ring' then
    perform pgaq_store.store_failures(q, c.lane, pgaq_store.positions_of(q, c.lane, array[id]), only_dead => false);
  else
    perform pgaq_private.collect_ring_dead(q);
  end if;
end $$;
comment on function pgaq.record_failure is 'After a rollback: stores why the attempt failed, and starts the retry delay';
