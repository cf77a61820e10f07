-- The short way out under limits on running messages: it claims the first row of the connection's
-- window, and has pgaq_store.take_next remove that. It gives null for anything unusual, and keeps
-- no lock then.
create or replace function pgaq_store.take_next_in_place(q pgaq_private.queues)
returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  w pgaq_private.window := nullif(pgaq_private.saved_window(q.lane), '')::pgaq_private.window;
  aside jsonb;
  first record;
  places bigint[];
  taken pgaq.message[];
begin
  -- The row is removed in a subtransaction, which only a transaction's first write may have; see
  -- pgaq_private.take_or_charge_nothing. Such a transaction has no places yet.
  if (w.until > date_part('epoch', clock)) is not true or not pgaq_private.has_only_places(q)
    or txid_current_if_assigned() is not null or not pgaq_private.reads_committed()
  then
    return null;
  elsif starts_with(w.still_running, pgaq_private.sign_of_tenants()) then
    aside := (pgaq_private.saved_cursor(q.lane)).keys -> 'tenants';
    w.still_running := ltrim(w.still_running, pgaq_private.sign_of_tenants());
    -- Those tenants go first, unless they are still at their limit.
    if not pgaq_store.are_at_limit(q.lane, aside, q.max_running_per_tenant, clock) then
      return null;
    end if;
  end if;

  -- 1. Find the first row that nobody has claimed. One that was tried might be locked and not
  -- removed, and the block below would then leave a mark on it.
  select pos, id, tenant, failures > 0 or pgaq_private.is_marked(xmax) as was_tried into first
  from pgaq_store.deliveries
  where lane = q.lane and pos >= w.low and pos < w.high
    and case when (aside ? pgaq_private.tenant_name(tenant)) is not true
      and pgaq_private.is_available(due, expires_at, clock)
    then pgaq_private.is_unlocked(pgaq_private.claim_lock(q.lane, id)) end
  order by pos limit 1;
  if not found or first.was_tried then
    return null;
  end if;

  -- 2. Claim it, and remove it.
  begin
    if q.max_running is not null then
      places := array[pgaq_store.lock_unleased_place(
        pgaq_private.scope_of(q.lane, null), q.max_running)];
    end if;
    if q.max_running_per_tenant is not null then
      places := places || pgaq_store.lock_unleased_place(
        pgaq_private.scope_of(q.lane, pgaq_private.tenant_name(first.tenant)),
        q.max_running_per_tenant);
    end if;
    if pg_try_advisory_xact_lock(pgaq_private.claim_lock(q.lane, first.id)) then
      w.high := first.pos + 1;
      taken := pgaq_store.take_next(q.table_id, q.lane, q.max_attempts, w, q.id, q.history,
        first_pos => first.pos);
    end if;
    if (taken[1]).attempt is null then
      raise sqlstate 'AQ299';
    end if;
  exception when sqlstate 'AQ299' then
    return null;
  end;
  perform pgaq_private.save_own_places(places), pgaq_private.wake(q.id);
  return taken;
end $$;

-- Locks a place in a scope that has no record of a lease, or raises AQ299.
create or replace function pgaq_store.lock_unleased_place(the_scope bigint, most int)
returns bigint language plpgsql as $$
declare
  locked constant bigint := pgaq_private.lock_some_place(the_scope, most, '{}');
begin
  perform from pgaq_private.leased_places
  where place >= the_scope and place <= pgaq_private.last_place(the_scope) limit 1;
  if found then
    raise sqlstate 'AQ299';
  end if;
  return locked;
end $$;

-- Whether all the places of these tenants, which are the keys of an object, are surely taken.
create or replace function pgaq_store.are_at_limit(
  the_lane int, tenants jsonb, most int, clock timestamptz
) returns boolean language plpgsql as $$
begin
  perform from (
    select pgaq_private.scope_of(the_lane, tenant) + generate_series(0, most - 1) as place
    from (select jsonb_object_keys(tenants) as tenant) t) p
  where case when pgaq_private.is_unlocked(p.place)
    then (select true from pgaq_store.lease_in(p.place, clock)) is null end
  limit 1;
  return not found and tenants is not null and most is not null;
end $$;
