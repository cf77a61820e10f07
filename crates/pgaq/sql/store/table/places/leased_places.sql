-- A lease keeps its place by a row of pgaq_private.leased_places, which names the leased delivery.
-- The place is taken for as long as that delivery is leased. So whatever ends or extends a lease
-- does the same to its place, and need not know of it.
--
-- Rows are appended, and only a place's latest is read, so an old snapshot slows nothing down.

-- A row if the delivery that `l` names is leased at `clock`. It is inlined.
create or replace function pgaq_store.lease_of(l pgaq_private.leased_places, clock timestamptz)
returns table (leased_until timestamptz, is_held boolean) language sql stable as $$
  select d.leased_until, pgaq_private.is_held(d.xmax) from pgaq_store.deliveries d
  where d.lane = l.lane and d.pos = l.pos and d.delivery = l.delivery
    and pgaq_private.is_leased(d.leased_until, clock)
  limit 1
$$;

-- The same for the latest lease in a place. The numbers of leased deliveries count down.
create or replace function pgaq_store.lease_in(the_place bigint, clock timestamptz)
returns table (leased_until timestamptz) language sql stable as $$
  select lease.leased_until
  from (
    select l from pgaq_private.leased_places l where l.place = the_place order by l.delivery limit 1
  ) latest, pgaq_store.lease_of(latest.l, clock) lease
$$;

-- Writes down the places in which this transaction has just leased these rows, if q has any.
create or replace function pgaq_store.keep_places(q pgaq_private.queues, the_lane int, tids tid[])
returns void language plpgsql as $$
declare
  -- Leases sweep once in about this many, so that no daemon is needed.
  sweep_every constant int := 200;
  freed constant bigint := 0;
  kept bigint[];
begin
  if not pgaq_private.limits_running(q) then
    return;
  end if;

  with leased as (
    select c.place, c.tenant_place, d.delivery, d.pos, d.tenant
    from (select * from pgaq_store.deliveries where ctid = any(tids) offset 0) d
      join unnest(pgaq_private.claims_to_lease()) c on c.id = d.id
  ), written as (
    insert into pgaq_private.leased_places (place, delivery, scope, lane, pos)
    select p.place, l.delivery, pgaq_private.scope_of(the_lane, p.tenant), the_lane, l.pos
    from leased l, lateral (
      values (l.place, null), (l.tenant_place, pgaq_private.tenant_name(l.tenant))
    ) p (place, tenant)
    -- The transaction may have claimed the same message for another subscriber.
    where p.place between pgaq_private.scope_of(the_lane, p.tenant)
      and pgaq_private.last_place(pgaq_private.scope_of(the_lane, p.tenant))
    returning place)
  select array_agg(place) into kept from written;

  -- This transaction sees those rows, so it can use a place again once it has ended the lease. The
  -- list keeps its length, since the locks stay.
  perform pgaq_private.announce(kept), pgaq_private.save_claims_to_lease('{}'),
    pgaq_private.save_own_places(array(
      select case when place = any(kept) then freed else place end
      from unnest(pgaq_private.own_places()) place));

  if random() * sweep_every < cardinality(tids) then
    perform pgaq_store.sweep_leased_places(the_lane);
  end if;
end $$;

-- An old snapshot shows neither the leases that were made in these places since, nor whether a
-- lease that it takes to have run out there has been extended.
create or replace function pgaq_store.require_seen_leases(
  q pgaq_private.queues, the_lane int, places bigint[]
) returns void language plpgsql as $$
begin
  if exists (select from unnest(places) place, pgaq_store.lease_in(place, '-infinity')) then
    places := places || pgaq_private.extension_lock(the_lane);
  end if;
  if pgaq_private.announced_since_snapshot(places) then
    raise exception 'queue "%": messages have been leased since this transaction began', q.name
      using errcode = 'serialization_failure', hint = 'Run the transaction again.';
  end if;
end $$;

-- Deletes a lane's rows whose deliveries are gone. It leaves those that are newer than some
-- snapshot: their space could not be used again yet, and the next sweep would have to walk them.
create or replace function pgaq_store.sweep_leased_places(the_lane int)
returns void language plpgsql as $$
declare
  seen_below constant bigint := pgaq_private.oldest_unseen_transaction();
  yet_to_come constant bigint :=
    greatest(txid_snapshot_xmax(txid_current_snapshot()), txid_current_if_assigned() + 1);
  last_writer constant bigint := 9223372036854775807;
begin
  -- A row that can be seen although its writer is yet to come was restored from a dump.
  delete from pgaq_private.leased_places where ctid = any(array(
    select l.ctid
    from (values (0, seen_below - 1), (yet_to_come, last_writer)) writers (first, last), lateral (
      select ctid from pgaq_private.leased_places p
      where p.lane = the_lane and p.writer between writers.first and writers.last
        and (select true from pgaq_store.lease_of(p, '-infinity')) is null
      for update of p skip locked) l));
exception when serialization_failure then
  return;  -- Another has swept since this snapshot.
end $$;

-- Has the leases that are out count against limits that q did not have when they were made. It
-- says how many places they take.
create or replace function pgaq_store.adopt_leases(q pgaq_private.queues, the_lane int)
returns bigint language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  adopted bigint;
begin
  insert into pgaq_private.leased_places (place, delivery, scope, lane, pos)
  select pgaq_private.last_place(s.scope), d.delivery, s.scope, the_lane, d.pos
  from pgaq_store.deliveries d, lateral (values
    (pgaq_private.scope_of(the_lane, null), q.max_running),
    (pgaq_private.scope_of(the_lane, pgaq_private.tenant_name(d.tenant)), q.max_running_per_tenant)
  ) s (scope, most)
  where d.track = the_lane and d.failures > 0 and pgaq_private.is_leased(d.leased_until, clock)
    and s.most is not null
    and (s.scope, d.delivery) not in (
      select l.scope, l.delivery from pgaq_private.leased_places l where l.lane = the_lane);
  get diagnostics adopted = row_count;
  return adopted;
end $$;
