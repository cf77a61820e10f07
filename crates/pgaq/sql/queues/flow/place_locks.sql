-- The advisory locks of places; see store/table/places/lock_within_limits.sql.

-- Whether no other transaction has this lock. The test is shared, so that tests do not fail each
-- other. It is inlined.
create or replace function pgaq_private.is_unlocked(key bigint)
returns boolean language sql as $$
  select case
    when pg_try_advisory_lock_shared(key) then pg_advisory_unlock_shared(key) else false
  end
$$;

create or replace function pgaq_private.places_of(claims pgaq_private.claim[])
returns bigint[] language plpgsql immutable as $$
declare
  claim pgaq_private.claim;
  places bigint[] := '{}'::bigint[];
begin
  foreach claim in array claims loop
    places := places || claim.place || claim.tenant_place;
  end loop;
  return array_remove(places, null);
end $$;

-- Tries the locks of these claims, and stops at the first that another transaction has. Places come
-- before their message, so that of two takes that race for one place, the winner has the first row.
create or replace function pgaq_private.try_claims(lane int, claims pgaq_private.claim[])
returns boolean language plpgsql as $$
declare
  claim pgaq_private.claim;
begin
  foreach claim in array claims loop
    if pg_try_advisory_xact_lock(claim.place) is false
      or pg_try_advisory_xact_lock(claim.tenant_place) is false
      or not pg_try_advisory_xact_lock(pgaq_private.claim_lock(lane, claim.id))
    then
      return false;
    end if;
  end loop;
  return true;
end $$;

-- Locks one of a scope's `most` places that is not among those `used`. It raises AQ299 if a few
-- tries find none, and knows nothing of leases.
create or replace function pgaq_private.lock_some_place(scope bigint, most int, used bigint[])
returns bigint language plpgsql as $$
declare
  max_tries constant int := 32;
  place bigint := scope + floor(random() * most)::bigint;
begin
  for _ in 1..least(most, max_tries) loop
    if place <> all(used) and pg_try_advisory_xact_lock(place) then
      return place;
    end if;
    place := scope + (place - scope + 1) % most;
  end loop;
  raise sqlstate 'AQ299';
end $$;

-- A lease that seems to have run out may have been extended by a transaction that is still open.
-- So whoever extends leases under a limit calls this first, before it reads the clock.
create or replace function pgaq_private.begin_extending(lane int)
returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock_shared(pgaq_private.extension_lock(lane)),
    pgaq_private.announce(array[pgaq_private.extension_lock(lane)]);
end $$;

-- The time by which to judge whether a lease has run out. While leases are being extended, none
-- has. Ask before the statement that reads them, which then sees every extension that has ended.
create or replace function pgaq_private.lease_clock(lane int, clock timestamptz)
returns timestamptz language sql as $$
  select case
    when pg_try_advisory_lock(pgaq_private.extension_lock(lane))
      and pg_advisory_unlock(pgaq_private.extension_lock(lane))
    then clock
    else '-infinity'
  end
$$;
