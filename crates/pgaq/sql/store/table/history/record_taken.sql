-- Records the attempts that a take begins. That of a dequeue succeeds if the record is committed.
--
-- The simple way is always to call record_rows, but inserting straight from the rows costs half.
create or replace function pgaq_store.record_taken(
  q pgaq_private.queues, r pgaq_private.request, tids tid[], unstored jsonb, duration interval
) returns void language plpgsql as $$
declare
  me constant pgaq_private.worker := pgaq_private.this_worker();
  lease_end constant timestamptz := clock_timestamp() + duration;
  segment int;
begin
  if r.mode = 'lock' then
    return;
  elsif q.lane is null or q.takes_dead then  -- These rows may share their message's body.
    perform pgaq_store.record_rows(q, r.lane,
      case r.mode when 'remove' then 'processed' else 'started' end,
      array_agg(ctid), array_agg(pgaq_private.attempt(failures, delivery, unstored)),
      started_at => r.clock, lease_end => lease_end)
    from pgaq_store.deliveries where ctid = any(tids);
    return;
  end if;

  segment := pgaq_private.history_segment_for(q.history);
  if r.mode = 'remove' then
    insert into pgaq_private.history (
      segment, message_id, queue_id, event, attempt, started_at, enqueued_at, payload, bytes,
      headers, correlation, key, tenant, exception_queue, priority, max_attempts, worker, login,
      client_addr, pid)
    select segment, d.id, q.id, 'processed', pgaq_private.attempt(d.failures, d.delivery, unstored),
      r.clock, d.enqueued_at, d.payload, d.bytes, d.headers, d.correlation,
      case when not q.grouped then d.key end, d.tenant, d.exception_queue, d.priority,
      d.own_max_attempts, me.application, me.login, me.client_addr, me.pid
    from pgaq_store.deliveries d where ctid = any(tids);
  else
    insert into pgaq_private.history (
      segment, message_id, queue_id, event, attempt, started_at, leased_until, worker, login,
      client_addr, pid)
    select segment, d.id, q.id, 'started', pgaq_private.attempt(d.failures, d.delivery, unstored),
      r.clock, lease_end, me.application, me.login, me.client_addr, me.pid
    from pgaq_store.deliveries d where ctid = any(tids);
  end if;
end $$;
