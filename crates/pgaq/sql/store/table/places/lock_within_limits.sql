-- Locks the first rows that may run under max_running and max_running_per_tenant.
--
-- The simple way is to count the running messages. But what an open transaction has taken is out of
-- sight, and a counter's row would make all workers wait for each other. So a limit of N is N
-- *places*, and a message runs only in one. A place is an advisory lock, which ends with its
-- transaction, however that ends. A lease outlives its transaction, and so also writes its place
-- down; see leased_places.sql.
--
-- A row's lock cannot be taken back, for its mark counts as an attempt. And a place that is locked
-- without a message would be lost to the others until the transaction ends. So a take first
-- *claims* rows and places together, with advisory locks that it gives back unless it gets all.
create or replace function pgaq_store.lock_within_limits(
  q pgaq_private.queues, r pgaq_private.request, c pgaq_private.cursor, ranges nummultirange,
  skip tid[]
) returns pgaq_private.locked language plpgsql as $$
declare
  -- A round is lost only to a take that has got further, so this is seldom reached.
  most_rounds constant int := 50;
  sweep_every constant int := 200;
  own constant bigint[] := pgaq_private.own_places();
  plan pgaq_private.plan;
  got pgaq_private.locked;
begin
  -- Each claim takes up to three entries of the server's lock table.
  r.wanted := least(r.wanted, pgaq_gate.limit_of('places_in_a_batch'),
    pgaq_gate.limit_of('places_in_a_transaction')
      - cardinality(own) / num_nonnulls(q.max_running, q.max_running_per_tenant));

  if pgaq_store.may_claim_at_once(q, r, skip) then
    got := pgaq_store.lock_claimed_at_once(q, r, c, ranges);
    if got.failures is not null then
      return got;
    end if;
  end if;

  for _ in 1..most_rounds loop
    -- 1. Find rows that have free places, without locking anything.
    plan := pgaq_store.plan_claims(q, r, c, ranges, skip, own);
    exit when plan.tids is null;

    -- 2. A failed row that must wait is locked without a place, to have its failures stored.
    if plan.has_retries then
      got := pgaq_store.lock_waiting_rows(q, r, plan);
      exit when got.must_wait;
    end if;

    -- 3. Claim the rows, and then lock them.
    continue when not pgaq_store.claim(q, r, plan);
    r.wanted := cardinality(plan.tids);
    got := pgaq_store.lock_first_rows(q, r, c, plan.positions, skip);
    if got.tids is not null then
      perform pgaq_private.save_own_places(own || pgaq_private.places_of(plan.claims)),
        case when r.mode = 'lease'
          then pgaq_private.save_claims_to_lease(pgaq_private.claims_to_lease() || plan.claims) end;
      exit;
    end if;
    ranges := ranges - plan.positions;
  end loop;

  -- The records of old leases would keep a lane that has no new ones off the quick way for ever.
  if got.tids is not null and r.mode <> 'lease' and random() * sweep_every < 1 then
    perform pgaq_store.sweep_leased_places(r.lane);
  end if;
  got.reached := plan.reached;
  return got;
end $$;

-- Takes all the locks of a plan or none, and says which.
create or replace function pgaq_store.claim(
  q pgaq_private.queues, r pgaq_private.request, plan pgaq_private.plan
) returns boolean language plpgsql as $$
declare
  places constant bigint[] := pgaq_private.places_of(plan.claims);
  judged_at timestamptz;
begin
  if not pgaq_private.try_claims(r.lane, plan.claims) then
    raise sqlstate 'AQ299';
  end if;

  -- Since the plan was made, others may have taken these rows or leased in these places, and have
  -- committed. From now on they cannot.
  judged_at := pgaq_private.lease_clock(r.lane, r.clock);
  if (select count(*) from pgaq_store.deliveries where ctid = any(plan.tids))
      < cardinality(plan.tids)
    or exists (select from unnest(places) place, pgaq_store.lease_in(place, judged_at))
  then
    raise sqlstate 'AQ299';
  end if;

  if not pgaq_private.reads_committed() then
    perform pgaq_store.require_seen_leases(q, r.lane, places);
  end if;
  return true;
exception when sqlstate 'AQ299' then
  return false;
end $$;

-- Those rows of a plan that have failed and cannot be delivered now. By now another take may have
-- put a leased row at one of their positions, which is not due either, and must be left alone.
create or replace function pgaq_store.waiting_rows(
  q pgaq_private.queues, r pgaq_private.request, plan pgaq_private.plan
) returns tid[] language plpgsql as $$
declare
  n constant pgaq_private.lane_notes := pgaq_private.notes_of(r.lane);
begin
  return array(
    select d.tid from pgaq_store.counted_rows(q, r.lane, plan.positions, n, r.clock) d
    where d.tid = any(plan.tids)
      and not pgaq_private.may_retry(d.cause_of_death, d.due, d.needs_note, n.room, r.clock));
end $$;

create or replace function pgaq_store.lock_waiting_rows(
  q pgaq_private.queues, r pgaq_private.request, plan pgaq_private.plan
) returns pgaq_private.locked language plpgsql as $$
declare
  waiting constant tid[] := pgaq_store.waiting_rows(q, r, plan);
  got pgaq_private.locked;
begin
  select array_agg(d.ctid), coalesce(array_agg(d.ctid) filter (where d.marked), '{}'), count(*) > 0
  into got.tids, got.marked, got.must_wait from (
    select ctid, pgaq_private.may_have_failed(xmax, leased_until) as marked
    from pgaq_store.deliveries where ctid = any(waiting) for update skip locked) d;
  return got;
end $$;
