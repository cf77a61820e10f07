-- The rows that a take delivers from a lane in which messages have failed, locked, and with their
-- attempts noted. `got` is what the take has locked already, if anything, and `skip` what its
-- transaction holds from earlier takes. See apply_failures for `unstored`.
create or replace function pgaq_store.choose_among_failures(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor,
  n pgaq_private.lane_notes, got pgaq_private.locked, skip tid[], out tids tid[], out unstored jsonb
) language plpgsql as $$
declare
  -- A round is repeated for rows that it could not foresee. That must end, even in an outage.
  most_rounds constant int := 6;
  is_selective constant boolean := r.only_id is not null or r.pattern is not null;
  may_claim constant boolean :=
    r.wanted = 1 and r.me is null and not (r.in_turn or q.has_flow_control);
  few constant int := pgaq_private.attempts_limit('few_rows');
  -- Any member of a group may be the one that is selected, and not only its head.
  gated_ids constant int8multirange :=
    case when q.grouped and is_selective then '{}' else pgaq_private.gated_ids(c) end;
  may_notice boolean := got.tids is null;
  ranges nummultirange;
  look pgaq_private.look;
  verdict record;
begin
  for round in 1..most_rounds loop
    if got.tids is null then
      -- 1. Find the failed rows that must be passed over.
      if round > 1 then
        n := pgaq_private.notes_of(r.lane);
      end if;
      ranges := pgaq_store.ranges_to_search(q, r.lane, c, r.only_id, r.pattern, r.clock);
      look := pgaq_store.pass_over_failures(q, r.lane, ranges, n, gated_ids, r.wanted, r.pattern,
        is_selective, may_notice and coalesce(n.room > 1, true), r.clock);

      -- 2. If they are few, store their failures now. A dead one may be holding up its key.
      if look.passed_rows between 1 and few and (not r.will_wait or c.gated_from is not null)
        and pgaq_store.store_passed_rows(q, r.lane, look.passed, n, few, r.clock) > 0
      then
        r.me := txid_current();
        continue when c.gated_from is not null;
      end if;

      -- 3. Lock the first of the other rows, which may be larger than those that were passed.
      if r.wanted > 1 and (round > 1 or not isempty(look.passed)) then
        r.wanted :=
          pgaq_store.rows_within_limit(q, r.lane, look.ranges, r.wanted, r.pattern, r.clock);
      end if;
      if may_claim then
        got := pgaq_store.lock_rows(q, r, c,
          pgaq_store.claim_first_row(r.lane, look.ranges, r.clock), skip);
      end if;
      if got.tids is null then
        got := pgaq_store.lock_rows(q, r, c, look.ranges, skip);
      end if;
      exit when got.tids is null;
      if not pgaq_private.needs_counting(q, r, got) and (n.positions * look.ranges
        && pgaq_private.from_to(null, got.reached)) is not true  -- vacuum can wipe a mark
      then
        tids := tids || got.tids;
        exit;
      end if;
    end if;

    -- 4. Count their failures, and go round again for those that could not be delivered.
    verdict := pgaq_store.apply_failures(q, r.lane, got, r.mode, r.me is not null, r.clock);
    tids := tids || verdict.deliverable;
    unstored := coalesce(unstored || verdict.unstored, unstored, verdict.unstored);
    exit when cardinality(verdict.deliverable) = cardinality(got.tids);
    r.wanted := r.wanted - pgaq_store.count_places(q, verdict.deliverable);
    exit when r.wanted <= 0;
    r.me := txid_current();
    skip := skip || got.tids;
    may_notice := false;
    got := null;
  end loop;

  -- 5. Move the cursor, but not past a failed row: that would mean reading them all. In an outage
  -- a take that delivers would only roll it back.
  if not is_selective and (look.passed_rows > few and tids is not null) is not true then
    perform pgaq_store.renew_cursor_before(q, r, c, least(got.reached, lower(look.passed)));
  end if;

  -- 6. In an outage, store more failures.
  if look.passed_rows > few and not (r.will_wait and tids is null) then
    if tids is null then
      n := pgaq_private.notes_of(r.lane);  -- The look may have moved the bookmark.
    end if;
    perform pgaq_store.store_outage(q, r.lane, n,
      ranges * pgaq_private.from_to(lower(look.passed), null), tids is not null, r.clock);
  end if;
end $$;

-- How much of a batch these rows fill. A group counts as one.
create or replace function pgaq_store.count_places(q pgaq_private.queues, tids tid[])
returns int language plpgsql stable as $$
begin
  if q.grouped then
    return (select count(distinct key) from pgaq_store.deliveries where ctid = any(tids));
  end if;
  return coalesce(cardinality(tids), 0);
end $$;

-- The short way out knows nothing of notes, so the new cursor has no window.
create or replace function pgaq_store.renew_cursor_before(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor, reached numeric
) returns void language plpgsql as $$
begin
  if pgaq_private.cursor_needs_renewal(c, reached, r.wanted, r.clock) then
    perform pgaq_store.renew_cursor(
      r.lane, c, reached, r.me is not null, r.clock, q.max_running_per_tenant);
  end if;
  if pgaq_private.saved_window(r.lane) <> '' then
    perform pgaq_private.close_window(r.lane);
  end if;
end $$;
