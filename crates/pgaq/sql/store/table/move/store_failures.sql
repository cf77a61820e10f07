-- Moves the dead within these ranges to their exception queue and, unless `only_dead`, folds the
-- failures of the others into their rows. Says how many rows it changed.
--
-- It locks only rows that are marked already or will never be delivered, so rolling it back
-- charges no one. A route's lane, whose marks mean nothing, is settled only under the route's lock.
create or replace function pgaq_store.store_failures(q pgaq_private.queues, the_lane int, ranges nummultirange, only_dead boolean)
returns bigint language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  counts_marks constant boolean := not pgaq_private.is_route(q, the_lane);
  got pgaq_private.locked;
begin
  select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked) into got.tids, got.marked
  from unnest(ranges) r, lateral (
    select ctid, counts_marks and (xmax <> '0' or leased_until is not null) as marked from pgaq_store.deliveries
    where lane = the_lane and pos >= lower(r) and pos < upper(r) and coalesce(leased_until <= clock, true)
      and ((counts_marks and xmax <> '0' and not only_dead) or pgaq_private.cause_of_death(q.max_attempts,
        failures + case when counts_marks and xmax <> '0' then pgaq_private.unstored_failures(lane, delivery, leased_until is not null) else 0 end,
        id, gated, expires_at, leased_until, clock) is not null)
    for update skip locked) d;
  if got.tids is null then
    return 0;
  end if;
  perform pgaq_store.wake_keys(got.tids);
  perform pgaq_store.apply_failures(got, q, the_lane, 'fold', clock);
  return cardinality(got.tids);
end $$;
