-- Writes what is known about locked rows into the table: the dead go to their exception queue, and
-- the others are replaced by unmarked rows that show their failures. It says how many they were.
create or replace function pgaq_store.store_rows(
  q pgaq_private.queues, the_lane int, rows pgaq_private.counted_row[], clock timestamptz
) returns bigint language plpgsql as $$
declare
  dead record;
  live record;
begin
  if coalesce(cardinality(rows), 0) = 0 then
    return 0;
  end if;
  perform pgaq_private.begin_removing_failed_rows(the_lane);

  select array_agg(tid) as tids, array_agg(failures) as counts, array_agg(cause_of_death) as causes
  into dead from unnest(rows) where cause_of_death is not null;
  if dead.tids is not null then
    perform pgaq_store.move_to_exception_queue(dead.tids, dead.counts, dead.causes, q, the_lane);
  end if;

  select array_agg(tid) as tids, array_agg(failures) as counts,
    array_agg(greatest(due, clock)) as dues
  into live from unnest(rows) where cause_of_death is null;
  if live.tids is not null then
    perform pgaq_store.rewrite(live.tids, live.counts, live.dues, null);
  end if;
  perform pgaq_private.wake(q.id);  -- A death counts too, as it may free a key.
  return cardinality(rows);
end $$;

-- The same for a take, which must work on a full disk: taking messages is how room is made.
create or replace function pgaq_store.store_if_room(
  q pgaq_private.queues, the_lane int, rows pgaq_private.counted_row[], clock timestamptz
) returns bigint language plpgsql as $$
begin
  return pgaq_store.store_rows(q, the_lane, rows, clock);
exception when disk_full then
  return 0;
end $$;

-- Stores the failures of up to `max_rows` rows that a take has had to pass over.
create or replace function pgaq_store.store_passed_rows(
  q pgaq_private.queues, the_lane int, ranges nummultirange, n pgaq_private.lane_notes,
  max_rows int, clock timestamptz
) returns bigint language plpgsql as $$
begin
  return pgaq_store.store_rows(q, the_lane,
    pgaq_store.lock_failed_rows(q, the_lane, ranges, n, 'blocked', max_rows, clock), clock);
exception when disk_full or serialization_failure then
  return 0;  -- The take has nothing to do with these rows, so it goes on without.
end $$;

-- Rule 4 of attempts/notes.sql, at the end of a take that has passed over many failed rows.
create or replace function pgaq_store.store_outage(
  q pgaq_private.queues, the_lane int, n pgaq_private.lane_notes, ranges nummultirange,
  is_delivering boolean, clock timestamptz
) returns void language plpgsql as $$
begin
  if pgaq_private.claim_turn_to_store(n.bookmark, is_delivering) then
    perform pgaq_store.store_passed_rows(q, the_lane, ranges, n, pgaq_private.attempts_limit(
      case when is_delivering then 'rows_to_store_on_the_way' else 'rows_to_store' end), clock);
  end if;
end $$;
