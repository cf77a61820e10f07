-- A position without a message may be abandoned, or its writer may still be open. Nothing that an
-- open transaction has written can be seen, but its locks can. So each writer shows itself by a
-- shared lock, whose key is the head as it found it.

-- The class of a ring's writers' locks.
create or replace function pgaq_private.ring_writers_lock(ring_id int)
returns int language sql immutable as $$
  select pgaq_private.lock_class('ring_writer') + ring_id
$$;

-- A writer does this once, before it takes any position. It is an expression that is always true,
-- so that the short way in can inline it. The key has room for the head's low 32 bits.
create or replace function pgaq_private.announce_writer(ring_id int, head bigint)
returns boolean language sql as $$
  select case
    when pgaq_private.has_entered_ring(ring_id) then true
    when pg_advisory_xact_lock_shared(pgaq_private.ring_writers_lock(ring_id), head::bit(32)::int)
      is not null
    then pgaq_private.save_entered_ring(ring_id) is not null
  end
$$;

-- The position up to which every other writer has finished. A snapshot taken after this call sees
-- all that will ever be there, so what it lacks is abandoned. Needs READ COMMITTED.
create or replace function pgaq_private.ring_finished_up_to(r pgaq_private.rings)
returns bigint language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);  -- before the locks are listed
begin
  -- A key is only the low 32 bits, and so the distance is taken as a signed 32-bit number.
  return head - greatest(0, (
    select max((head - key)::bit(32)::int)
    from pgaq_private.keys_locked_by_others(pgaq_private.ring_writers_lock(r.id)) key));
end $$;

-- Those of these positions at which no message for the reader in `lane` will ever appear. Needs
-- READ COMMITTED.
create or replace function pgaq_private.ring_abandoned(
  r pgaq_private.rings, positions int8multirange, lane int
) returns int8multirange language plpgsql as $$
begin
  if isempty(positions) then
    return positions;
  end if;
  positions := positions * pgaq_private.span(null, pgaq_private.ring_finished_up_to(r));
  -- This is a statement of its own, so that it has a later snapshot.
  return (select positions - pgaq_private.ring_stored(r, positions, lane, if_unknown => true));
end $$;
