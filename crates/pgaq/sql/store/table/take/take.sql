-- Takes the first messages of a lane that are committed, due and not held by another transaction.
--
--   'remove'  deletes them
--   'lease'   hides them for `duration`
--   'hold'    keeps them locked, to be given back by receipt; a rollback is a failed attempt
--   'lock'    the same, but a rollback is not
--   'route'   the same, and earlier rollbacks are not looked at either
--
-- No row is locked unless it may be delivered, since the lock's mark counts as an attempt.
create or replace function pgaq_store.take(
  q pgaq_private.queues, the_lane int, wanted int, mode text,
  only_id bigint default null, pattern text default null, duration interval default null
) returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  me constant bigint := txid_current_if_assigned();
  selective constant boolean := only_id is not null or pattern is not null;
  c pgaq_private.cursor := pgaq_store.open_cursor(the_lane, only_id, pattern, clock);
  ranges nummultirange;
  got pgaq_private.locked;
  -- SKIP LOCKED does not skip a transaction's own locks, so it notes what it holds.
  held constant tid[] := case when me is not null then nullif(current_setting('pgaq.held_' || the_lane, true), '')::tid[] end;
  kept tid[] := held;
  unfolded jsonb;
  verdict record;
begin
  loop
    ranges := pgaq_store.ranges_to_search(q, the_lane, c, only_id, pattern, clock);
    if c.gated_from is null and not selective then
      select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked), max(d.failures), case when count(*) = wanted then max(d.pos) end
      into got from (
        select free.* from unnest(ranges) r, lateral (
          select ctid, pos, failures, xmax <> '0' or leased_until is not null as marked from pgaq_store.deliveries
          where lane = the_lane and pos >= lower(r) and pos < upper(r) and (kept is null or ctid <> all(kept))
            and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) and pgaq_private.is_seen(txid, c.unseen, me)
          order by pos limit wanted for update skip locked) free
        limit wanted) d;
    else
      got := pgaq_store.lock_in_turn(the_lane, q, c, ranges, wanted, kept, clock, only_id, pattern);
    end if;

    if not selective and verdict is null and pgaq_private.cursor_needs_renewal(c, got.reached, wanted, clock) then
      c := pgaq_store.renew_cursor(the_lane, c, got.reached, me is not null, clock);
    end if;

    if got.tids is null or mode = 'route' or (got.marked is null and got.failures < q.max_attempts and mode <> 'lock') then
      kept := kept || got.tids;
      exit;
    end if;
    verdict := pgaq_store.apply_failures(got, q, the_lane, mode, clock);
    kept := kept || verdict.deliverable;
    unfolded := coalesce(unfolded, '{}') || verdict.unfolded;
    wanted := wanted - case when q.grouped then (select count(distinct key) from pgaq_store.deliveries where ctid = any(verdict.deliverable))
      else coalesce(cardinality(verdict.deliverable), 0) end;
    exit when wanted <= 0 or cardinality(verdict.deliverable) = cardinality(got.tids);
  end loop;

  if held is not null then
    kept := nullif(kept[cardinality(held) + 1:], '{}');
  end if;
  if kept is null then
    return null;
  elsif pgaq_private.originals(the_lane) is not null and mode not in ('lock', 'route') then
    perform pgaq_private.record_attempt(the_lane, (original ->> 0)::bigint, pgaq_private.attempt(d.failures, d.delivery, unfolded) - (original ->> 1)::int)
    from pgaq_store.deliveries d, pgaq_private.originals(the_lane) known, jsonb_extract_path(known, d.id::text) original
    where d.ctid = any(kept) and original is not null;
  end if;
  if mode = 'remove' and q.lane is not null and q.retention = interval '0' and not (q.has_dependents or q.takes_dead) then
    return pgaq_store.remove(kept, unfolded, q.grouped);
  elsif mode = 'hold' then
    perform set_config('pgaq.held_' || the_lane, (array(select ctid from pgaq_store.deliveries where ctid = any(held)) || kept)::text, true);
  end if;
  return pgaq_store.deliver(kept, unfolded, q, the_lane, mode, duration);
end $$;
