-- Takes the first messages of a lane that are committed, due and not held by another transaction.
--
--   'remove'  deletes them
--   'lease'   hides them for `duration`
--   'hold'    keeps them locked, to be given back by receipt; a rollback is a failed attempt
--   'lock'    the same, but a rollback is not
--
-- No unmarked row is locked unless it may be delivered, since the lock's mark counts as an attempt.
-- A take that `will_wait` if it finds nothing may stay open for long, and so stores few failures.
create or replace function pgaq_store.take(
  q pgaq_private.queues, the_lane int, wanted int, mode text,
  only_id bigint, pattern text, duration interval, will_wait boolean
) returns pgaq.message[] language plpgsql as $$
declare
  r pgaq_private.request := row(the_lane, wanted, mode, only_id, pattern, will_wait,
    clock_timestamp(), txid_current_if_assigned());
  c constant pgaq_private.cursor := pgaq_store.open_cursor(the_lane, only_id, pattern, r.clock);
  ranges constant nummultirange :=
    pgaq_store.ranges_to_search(q, the_lane, c, only_id, pattern, r.clock);
  held constant tid[] := case when r.me is not null then pgaq_private.held_rows(the_lane) end;
  n pgaq_private.lane_notes;
  got pgaq_private.locked;
  chosen record;
begin
  -- 1. A batch that would be too large comes back smaller.
  if wanted > 1 then
    r.wanted := pgaq_store.rows_within_limit(q, the_lane, ranges, wanted, pattern, r.clock);
  end if;

  -- 2. In a lane without notes, the first rows have probably never failed. Lock them.
  if pgaq_private.slots_in_use() <> 0 then
    n := pgaq_private.tidy_notes(q, the_lane);
  end if;
  if n.room is null then
    got := pgaq_store.lock_rows(q, r, c, ranges, held);
    if not pgaq_private.needs_counting(q, r, got) then
      -- 3. An old cursor stays true, so it is renewed only now and then.
      if only_id is null and pattern is null
        and pgaq_private.cursor_needs_renewal(c, got.reached, wanted, r.clock)
      then
        perform pgaq_store.renew_cursor(the_lane, c, got.reached, r.me is not null, r.clock);
      end if;
      return case when got.tids is not null
        then pgaq_store.deliver(q, r, got.tids, null, duration) end;
    end if;
  end if;

  -- 4. Otherwise the rows' failures decide.
  chosen := pgaq_store.choose_among_failures(q, r, c, n, got, held);
  return case when chosen.tids is not null
    then pgaq_store.deliver(q, r, chosen.tids, chosen.unstored, duration) end;
end $$;

-- Locks the first rows within these ranges that nobody holds, leaving out those in `skip`.
create or replace function pgaq_store.lock_rows(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor, ranges nummultirange,
  skip tid[]
) returns pgaq_private.locked language plpgsql as $$
declare
  got pgaq_private.locked;
begin
  if c.gated_from is not null or r.only_id is not null or r.pattern is not null then
    return pgaq_store.lock_in_turn(
      r.lane, q, c, ranges, r.wanted, skip, r.clock, r.only_id, r.pattern);
  end if;

  select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked), max(d.failures),
    case when count(*) = r.wanted then max(d.pos) end
  into got from (
    select free.* from unnest(ranges) span, lateral (
      select ctid, pos, failures, pgaq_private.may_have_failed(xmax, leased_until) as marked
      from pgaq_store.deliveries
      where lane = r.lane and pos >= lower(span) and pos < upper(span)
        and (skip is null or ctid <> all(skip))
        and pgaq_private.is_available(due, expires_at, r.clock)
        and pgaq_private.is_seen(txid, c.unseen, r.me)
      order by pos limit r.wanted for update skip locked) free
    limit r.wanted) d;
  return got;
end $$;
