-- Removes those of these messages that no one holds or has leased, and gives their ids.
create or replace function pgaq_store.remove_unprocessed(
  q pgaq_private.queues, the_lane int, ids bigint[]
) returns bigint[] language plpgsql as $$
declare
  got constant pgaq_private.locked := pgaq_store.lock_if_free(q, the_lane,
    array(select f.tid from pgaq_store.find(q, the_lane, ids) f));
  removed bigint[];
  blockers bigint[];
begin
  if q.history > interval '0' and the_lane > 0 and got.tids is not null then
    perform pgaq_store.record_rows(q, the_lane, 'cancelled',
      array_agg(tid), array_agg(failures), array_agg('cancelled'::text))
    from unnest(pgaq_store.count_locked_rows(q, the_lane, got.tids, got.marked, clock_timestamp()));
  end if;

  with gone as (
    delete from pgaq_store.deliveries where ctid = any(got.tids)
    returning id, pgaq_private.as_key_blocker(lane, key, due, enqueued_at) as blocker)
  select coalesce(array_agg(id), '{}'), array_agg(blocker) filter (where blocker is not null)
  into removed, blockers from gone;
  if blockers is not null then
    perform pgaq_private.note_ended_waits(blockers);
  end if;
  return removed;
end $$;
