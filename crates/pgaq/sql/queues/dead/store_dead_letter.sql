-- The id of the queue where a message of q goes when it dies. A message may name an exception
-- queue of q's table; if there is none of that name, the queue's own is used.
create or replace function pgaq_private.exception_queue_for(q pgaq_private.queues, named text) returns int
language plpgsql stable as $$
begin
  return coalesce(
    (select id from pgaq_private.queues where name = named and kind = 'exception' and table_id = q.table_id),
    q.exception_queue_id,
    (select exception_queue_id from pgaq_private.queue_tables where id = q.table_id));
end $$;

-- Stores a delivery that has left q in its exception queue.
create or replace function pgaq_private.store_dead_letter(q pgaq_private.queues, consumer text, d pgaq_private.delivery, attempts int, reason text)
returns void language plpgsql as $$
declare
  target pgaq_private.queues;
begin
  select * into strict target from pgaq_private.queues where id = pgaq_private.exception_queue_for(q, d.exception_queue);
  d.died_in := q.id;
  d.death := row(q.name, consumer, reason, attempts, clock_timestamp(), d.expires_at - d.enqueued_at)::pgaq_private.death;
  select target.lane, 0, null::bigint, false, false, null::timestamptz, null::timestamptz, null::timestamptz
  into d.lane, d.failures, d.delivery, d.gated, d.shared, d.due, d.expires_at, d.leased_until;
  perform pgaq_store.put_rows(target, array[d]), pgaq_private.wake(target.id);
end $$;
