-- Removes locked rows as processed, with all that follows from that.
create or replace function pgaq_store.remove_processed(tids tid[], q pgaq_private.queues)
returns void language plpgsql as $$
declare
  removed record;
begin
  -- 1. Keep a copy in the lane's negative, until its retention ends. No cursor looks there, so it
  -- has no writer.
  if q.retention > interval '0' then
    insert into pgaq_store.deliveries (
      lane, track, txid, failures, id, delivery, enqueued_at, priority, shared, pos, payload, bytes,
      headers, correlation, key, due, original_id, original_queue, exception_queue, tenant,
      own_max_attempts)
    select -lane, -lane, null, failures, id, delivery, enqueued_at, priority, shared, pos, payload,
      bytes, headers, correlation, key, clock_timestamp() + q.retention, original_id,
      original_queue, exception_queue, tenant, own_max_attempts
    from pgaq_store.deliveries where ctid = any(tids);
  end if;

  -- 2. Delete the rows.
  with gone as (
    delete from pgaq_store.deliveries where ctid = any(tids)
    returning id, shared, died_in, key,
      pgaq_private.as_key_blocker(lane, key, due, enqueued_at) as blocker)
  select array_agg(id) filter (where shared) as bodies,
    array_agg(id) filter (where q.has_dependents and died_in is null) as processed,
    array_agg(id) filter (where died_in is not null) as dead,
    array_agg(blocker) filter (where blocker is not null) as blockers,
    count(key) > 0 as frees_key
  into removed from gone;

  -- 3. See to their bodies and their dependents. A dead letter that is taken was never processed.
  if removed.bodies is not null and q.retention = interval '0' then
    perform pgaq_store.reclaim_bodies(removed.bodies);
  end if;
  if q.has_dependents then
    perform pgaq_private.wake_dependents(removed.processed);
  end if;
  if removed.frees_key or pgaq_private.limits_running(q) then
    perform pgaq_private.wake(q.id);
  end if;
  if removed.blockers is not null then
    perform pgaq_private.note_ended_waits(removed.blockers);
  end if;
  if removed.dead is not null then
    perform pgaq_private.fail_dependents(removed.dead);
  end if;
end $$;
