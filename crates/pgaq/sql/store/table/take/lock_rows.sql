-- Locks the first rows within these ranges that nobody holds and that may run, leaving out those in
-- `skip`. It is inlined.
create or replace function pgaq_store.lock_rows(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor, ranges nummultirange,
  skip tid[]
) returns pgaq_private.locked language sql as $$
  select case when pgaq_private.limits_running(q) and r.mode <> 'lock'
    then pgaq_store.lock_within_limits(q, r, c, ranges, skip)
    else pgaq_store.lock_first_rows(q, r, c, ranges, skip)
  end
$$;

-- The same, whatever the limits on running messages. It is inlined.
create or replace function pgaq_store.lock_first_rows(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor, ranges nummultirange,
  skip tid[]
) returns pgaq_private.locked language sql as $$
  select case when r.in_turn
    then pgaq_store.lock_in_turn(
      r.lane, q, c, ranges, r.wanted, skip, r.clock, r.only_id, r.pattern)
    else pgaq_store.lock_at_once(r.lane, ranges, r.wanted, skip, c.unseen, r.me, r.clock)
  end
$$;

-- Where being due is enough, one statement locks them all.
create or replace function pgaq_store.lock_at_once(
  the_lane int, ranges nummultirange, wanted int, skip tid[], unseen int8multirange, me bigint,
  clock timestamptz
) returns pgaq_private.locked language plpgsql as $$
declare
  got pgaq_private.locked;
begin
  select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked), max(d.failures),
    case when count(*) = wanted then max(d.pos) end, false as must_wait
  into got from (
    select free.* from unnest(ranges) r, lateral (
      select ctid, pos, failures, pgaq_private.may_have_failed(xmax, leased_until) as marked
      from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and (skip is null or ctid <> all(skip))
        and pgaq_private.is_available(due, expires_at, clock)
        and pgaq_private.is_seen(txid, unseen, me)
      order by pos limit wanted for update skip locked) free
    limit wanted) d;
  return got;
end $$;
