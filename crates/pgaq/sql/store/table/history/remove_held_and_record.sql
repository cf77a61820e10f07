-- The last step of remove_held, for a queue with history. One statement reads each row only once.
create or replace function pgaq_store.remove_held_and_record(
  q pgaq_private.queues, the_lane int, held text[], tids tid[], results jsonb
) returns text[] language plpgsql as $$
declare
  me constant pgaq_private.worker := pgaq_private.this_worker();
  segment constant int := pgaq_private.history_segment_for(q.history);
  consumer text;
  removed text[];
begin
  if q.lane is null then
    consumer := (select name from pgaq_private.consumers where lane = the_lane);
  end if;
  with gone as (
    delete from pgaq_store.deliveries d using unnest(held, tids) h (receipt, tid)
    where d.ctid = h.tid and pgaq_private.is_simply_held(
      h.receipt, the_lane, d.delivery, d.lane, d.leased_until, d.shared, d.died_in)
    returning h.receipt, d.id, d.enqueued_at, d.payload, d.bytes, d.headers, d.correlation, d.key,
      d.tenant, d.exception_queue, d.priority, d.own_max_attempts
  ), recorded as (
    insert into pgaq_private.history (
      segment, message_id, queue_id, consumer, event, attempt, value, enqueued_at, payload, bytes,
      headers, correlation, key, tenant, exception_queue, priority, max_attempts, worker, login,
      client_addr, pid)
    select segment, d.id, q.id, consumer, 'processed',
      pgaq_private.receipt_part(d.receipt, 'attempt')::int, results -> d.receipt, d.enqueued_at,
      d.payload, d.bytes, d.headers, d.correlation, case when not q.grouped then d.key end,
      d.tenant, d.exception_queue, d.priority, d.own_max_attempts, me.application, me.login,
      me.client_addr, me.pid
    from gone d
  )
  select array_agg(receipt) into removed from gone;
  return removed;
end $$;
