-- Deals with the messages that last had some unique keys. Those that are pending are cancelled if
-- they are among `to_replace`, and else kept. It gives the ids of the kept ones.
--
-- A kept message stands in for one that the caller has not committed yet. If it ran now, it would
-- miss what the caller has changed. So it is replaced by a copy, which no take sees before then.
create or replace function pgaq_store.yield_or_keep(
  q pgaq_private.queues, the_lane int, ids bigint[], to_replace bigint[]
) returns bigint[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  ranges constant nummultirange := pgaq_store.positions_of(q, the_lane, ids);
  n pgaq_private.lane_notes;
  got pgaq_private.locked;
  pending record;
  removed bigint[];
begin
  if isempty(ranges) then
    return null;
  end if;

  -- 1. Lock the rows that look pending. That needs a blank note, so earlier ones are freed first.
  if pgaq_private.slots_in_use() <> 0 then
    n := pgaq_private.tidy_notes(q, the_lane);
  end if;
  got := pgaq_store.lock_if_free(q, the_lane, array(
    select d.tid from pgaq_store.counted_rows(q, the_lane, ranges, n, clock) d
    where pgaq_private.is_pending(d.failures, d.cause_of_death) and not d.is_held));
  if got.tids is null then
    return null;
  end if;

  -- 2. Look again, since a whole attempt may have fitted in before the lock.
  select array_agg(id) filter (where yields) as yielding,
    array_agg(id) filter (where not yields) as ids,
    array_agg(tid) filter (where not yields) as tids,
    array_agg(0) filter (where not yields) as failures,
    array_agg(ready_at) filter (where not yields) as dues
  into pending
  from (
    select c.tid, d.id, coalesce(d.due, d.enqueued_at) as ready_at,
      d.id in (select unnest(to_replace)) as yields
    from unnest(pgaq_store.count_locked_rows(q, the_lane, got.tids, got.marked, clock)) c,
      lateral (select * from pgaq_store.deliveries where ctid = c.tid offset 0) d
    where pgaq_private.is_pending(c.failures, c.cause_of_death)) still_pending;

  -- 3. Remove some, and copy the others. A consumer may pass a locked row and go idle.
  if pending.yielding is not null then
    removed := pgaq_store.remove_unprocessed(q, the_lane, pending.yielding);
    perform pgaq_private.fail_dependents(removed);
    if q.multiple_consumers then
      perform pgaq_store.reclaim_bodies(removed);
    end if;
  end if;
  if pending.ids is not null then
    perform pgaq_store.rewrite(pending.tids, pending.failures, pending.dues, null),
      pgaq_private.wake(q.id);
  end if;
  return pending.ids;
end $$;
