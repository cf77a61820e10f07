-- Cancels those of these messages that are leased, and gives their ids.
--
-- The simple way is to delete the row. But its job runs on until the worker next calls, and
-- meanwhile another would get its key and its place among the running. So the row stays leased,
-- and its receipt no longer holds. It goes when the worker is told so. In case the worker never
-- calls, it has expired, and is dropped where it would be moved to the exception queue.
create or replace function pgaq_store.cancel_leases(
  q pgaq_private.queues, the_lane int, ids bigint[]
) returns bigint[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  leased record;
begin
  -- This waits for a renewal that is under way, and follows it to the row's new version.
  select array_agg(d.ctid) as tids, array_agg(d.id) as ids, array_agg('cancelled'::text) as whys
  into leased
  from (select distinct pos from pgaq_store.find(q, the_lane, ids)) f, lateral (
    select ctid, id from pgaq_store.deliveries
    where lane = the_lane and pos = f.pos and pgaq_private.is_leased(leased_until, clock)
      and not pgaq_private.is_cancelled(death)
    for update) d;

  perform pgaq_store.record_rows(q, the_lane, 'cancelled', leased.tids, null, leased.whys);
  update pgaq_store.deliveries
  set death.reason = 'cancelled', death.at = clock, expires_at = clock, due = leased_until,
    txid = default
  where ctid = any(leased.tids);
  return leased.ids;
end $$;

-- Removes the rows of those of these receipts that were cancelled, and says how many.
create or replace function pgaq_store.release_cancelled(
  q pgaq_private.queues, the_lane int, receipts text[]
) returns int language plpgsql as $$
declare
  tids constant tid[] := array(
    select d.ctid
    from (select r from unnest(receipts) r where pgaq_private.is_receipt(r) offset 0) given (r),
    lateral (
      select ctid from pgaq_store.deliveries
      where lane = the_lane and pos = pgaq_private.receipt_part(r, 'position')::numeric
        and delivery = pgaq_private.receipt_part(r, 'delivery')::numeric
        and pgaq_private.is_cancelled(death)
      for update skip locked) d);
  ids bigint[];
  bodies bigint[];
begin
  if tids <> '{}' then
    perform pgaq_store.note_freed_keys(q, tids);
    with gone as (delete from pgaq_store.deliveries where ctid = any(tids) returning id, shared)
    select array_agg(id), array_agg(id) filter (where shared) into ids, bodies from gone;
    perform pgaq_store.reclaim_bodies(bodies), pgaq_private.wake(q.id),
      pgaq_private.wake_dependents(ids, processed => false);
  end if;
  return cardinality(tids);
end $$;
