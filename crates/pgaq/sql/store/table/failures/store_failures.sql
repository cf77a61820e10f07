-- Stores the failures of rows within these ranges, and moves the dead among them to their
-- exception queue. It says how many rows it changed.
--
-- With `only_dead` it moves all the dead there, and touches no other row. Without, it does a
-- bounded amount, and leaves alone a row that has just failed and could be retried now: locking
-- that one would let the next message overtake it. `at_once` takes such rows too.
--
-- It locks only rows that are marked already or will never be delivered, so rolling it back
-- charges no one. Marks mean nothing in a route's lane, and the caller holds the route's lock.
create or replace function pgaq_store.store_failures(
  q pgaq_private.queues, the_lane int, ranges nummultirange, only_dead boolean,
  at_once boolean default false
) returns bigint language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  max_rows constant int :=
    case when not only_dead then pgaq_private.attempts_limit('rows_to_store') end;
  n pgaq_private.lane_notes;
begin
  if pgaq_private.is_route(q, the_lane) then
    return pgaq_store.store_rows(q, the_lane, pgaq_store.lock_failed_rows(
      q, the_lane, ranges, null, 'dead in a route', max_rows, clock), clock);
  end if;

  if pgaq_private.slots_in_use() <> 0 then
    n := pgaq_private.tidy_notes(q, the_lane);
  end if;
  if not (only_dead or at_once) then
    n := pgaq_store.note_new_failures(q, the_lane, ranges, n, clock);
  end if;
  return pgaq_store.store_rows(q, the_lane, pgaq_store.lock_failed_rows(q, the_lane, ranges, n,
    case when only_dead then 'dead' when at_once then 'failed' else 'stuck' end, max_rows, clock),
    clock);
end $$;

-- A mark does not say when its attempt failed, and vacuum can wipe it. So a few marks on rows that
-- could be retried get a note, and their failures are stored when that is old. If there are more,
-- nobody is retrying them, and the result has no room, which makes all of them stuck.
create or replace function pgaq_store.note_new_failures(
  q pgaq_private.queues, the_lane int, ranges nummultirange, n pgaq_private.lane_notes,
  clock timestamptz
) returns pgaq_private.lane_notes language plpgsql as $$
declare
  few constant int := pgaq_private.attempts_limit('few_rows');
  rows constant pgaq_private.counted_row[] := array(
    select row(d.tid, d.pos, d.txid, d.delivery, d.stored_failures, d.failures, d.is_held,
      d.is_noted, d.needs_note, d.cause_of_death, d.due, d.failed_at)::pgaq_private.counted_row
    from pgaq_store.counted_rows(q, the_lane, ranges, n, clock) d
    where d.failures > d.stored_failures and not d.is_noted and not d.is_held
      and not pgaq_private.end_matters(q, d.failures)
    limit few + 1);
  has_room boolean;
begin
  if cardinality(rows) = 0 then
    return n;
  end if;
  has_room := cardinality(rows) <= few and (rows[cardinality(rows)]).pos
    is not distinct from pgaq_store.note_rows(the_lane, rows, 'failed', had_written => true);
  n := pgaq_private.notes_of(the_lane);
  if not has_room then
    n.room := 0;
  end if;
  return n;
end $$;

-- Locks up to `max_rows` rows of one kind, and counts their failures.
--
--   'dead'      those that will never be delivered ('dead in a route': not counting marks)
--   'blocked'   those too that must wait for a retry delay or for room
--   'stuck'     those too that nobody has retried for a while
--   'failed'    all with failures that they do not show
create or replace function pgaq_store.lock_failed_rows(
  q pgaq_private.queues, the_lane int, ranges nummultirange, n pgaq_private.lane_notes,
  kind text, max_rows int, clock timestamptz
) returns pgaq_private.counted_row[] language plpgsql as $$
declare
  a_while constant interval := interval '10 seconds';
  no_marks constant nummultirange :=
    case when kind = 'dead in a route' then '{}'::nummultirange end;
  old_notes constant nummultirange := (
    select range_agg(numrange(o.first_pos, o.last_pos + 1)) from unnest(n.notes) o
    where kind = 'stuck' and o.at < clock - a_while);
  -- Most rows among the failed ones have failed too, so this bounds the search and misses few.
  rows_to_read constant int := 4 * max_rows + pgaq_private.attempts_limit('rows_to_store');
  chosen tid[];
  got pgaq_private.locked;
begin
  -- 1. Choose the rows, within a bound on the bytes that storing them copies.
  chosen := array(
    select s.tid from (
      select c.tid, sum(c.stored_bytes) over (rows unbounded preceding) - c.stored_bytes as before
      from (select d.tid, d.pos, d.stored_bytes, d.cause_of_death, d.due, d.needs_note,
              d.is_marked or d.failures > d.stored_failures or d.leased_until is not null
                as has_news,
              d.needs_note and d.is_held as is_held, d.leased_until
            from pgaq_store.counted_rows(q, the_lane, ranges, n, clock, null, no_marks) d
            limit rows_to_read) c
      where not pgaq_private.is_leased(c.leased_until, clock) and not c.is_held
        and (c.cause_of_death is not null or (c.has_news and case kind
          when 'failed' then true
          when 'blocked' then not pgaq_private.may_retry(null, c.due, c.needs_note, n.room, clock)
          when 'stuck' then not pgaq_private.may_retry(null, c.due, c.needs_note, n.room, clock)
            or old_notes @> c.pos
        end))
      limit max_rows) s
    where max_rows is null or s.before < pgaq_private.attempts_limit('bytes_to_store'));
  if cardinality(chosen) = 0 then
    return null;
  end if;

  -- 2. Lock them, and count again: one may have had another attempt in between.
  select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked and no_marks is null)
  into got.tids, got.marked from (
    select ctid, pgaq_private.is_marked(xmax) as marked from pgaq_store.deliveries
    where ctid = any(chosen) for update skip locked) d;
  perform pgaq_store.wake_keys(got.tids);
  return pgaq_store.count_locked_rows(q, the_lane, got.tids, got.marked, clock);
end $$;
