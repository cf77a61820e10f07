-- Ends a message's delay or retry delay, and says whether it had one.
create or replace function pgaq_store.make_due(q pgaq_private.queues, the_lane int, the_id bigint)
returns boolean language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  place constant nummultirange := pgaq_store.positions_of(q, the_lane, array[the_id]);
  n constant pgaq_private.lane_notes := pgaq_private.notes_of(the_lane);
  got constant pgaq_private.locked := pgaq_store.lock_if_free(q, the_lane, array(
    select d.tid from pgaq_store.counted_rows(q, the_lane, place, n, clock) d
    where pgaq_private.is_delayed(d.due, clock) and not d.is_held
      and d.cause_of_death is distinct from 'max_attempts'));
  rows constant pgaq_private.counted_row[] :=
    pgaq_store.count_locked_rows(q, the_lane, got.tids, got.marked, clock);
begin
  if got.tids is null then
    return false;
  end if;
  perform pgaq_store.rewrite(array_agg(tid), array_agg(failures), null, null) from unnest(rows);
  return true;
end $$;
