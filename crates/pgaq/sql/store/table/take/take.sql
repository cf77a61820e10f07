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
  clock constant timestamptz := clock_timestamp();
  me constant bigint := txid_current_if_assigned();
  is_selective constant boolean := only_id is not null or pattern is not null;
  c pgaq_private.cursor := pgaq_store.open_cursor(the_lane, only_id, pattern, clock);
  r pgaq_private.request := row(the_lane, wanted, mode, only_id, pattern, will_wait, clock, me,
    is_selective or c.gated_from is not null);
  ranges nummultirange := c.ranges;
  held tid[];
  n pgaq_private.lane_notes;
  got pgaq_private.locked;
  chosen record;
begin
  -- 1. Work out where to search, and for how many: a batch that is too large comes back smaller.
  if c.keys ? 'tenants' then
    c := pgaq_store.recall_tenants(q, r, c);
    ranges := c.ranges;
  end if;
  if r.in_turn then
    ranges := pgaq_store.ranges_to_search(q, the_lane, c, only_id, pattern, clock);
  end if;
  if wanted > 1 and pgaq_store.may_pass_limit(wanted, q.multiple_consumers) then
    r.wanted := pgaq_store.rows_within_limit(q, the_lane, ranges, wanted, pattern, clock);
  end if;
  if me is not null then
    held := pgaq_private.held_rows(the_lane);
  end if;

  -- 2. In a lane without notes, the first rows have probably never failed. Lock them.
  if pgaq_private.slots_in_use() <> 0 then
    n := pgaq_private.tidy_notes(q, the_lane);
  end if;
  if n.room is null then
    if q.has_flow_control then
      got := pgaq_store.lock_rows(q, r, c, ranges, held);
    else  -- Merely to prepare the call for limits would cost every other take.
      got := pgaq_store.lock_first_rows(q, r, c, ranges, held);
    end if;
    if not pgaq_private.needs_counting(q, r, got) then
      -- 3. An old cursor stays true, so it is renewed only now and then.
      if not is_selective and pgaq_private.cursor_needs_renewal(c, got.reached, wanted, clock) then
        perform pgaq_store.renew_cursor(
          the_lane, c, got.reached, me is not null, clock, q.max_running_per_tenant);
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
