-- An open writer shows itself by a shared lock of this class, on the write position that it found.
create or replace function pgaq_private.ring_writers_lock(ring_id int) returns int
language sql immutable as $$ select pgaq_private.lock_class('ring_writer') + ring_id $$;

-- A writer does that once, before it takes any position, so that readers keep a gap open for it.
create or replace function pgaq_private.announce_writer(ring_id int, head bigint) returns boolean
language sql as $$
  select current_setting('pgaq.ring_entered_' || ring_id::text, true) is not distinct from 'on'
    or pg_advisory_xact_lock_shared(pgaq_private.ring_writers_lock(ring_id), head::bit(32)::int) is not null
      and set_config('pgaq.ring_entered_' || ring_id::text, 'on', true) is not null
$$;

-- The position up to which every other writer has finished. A snapshot taken after this call sees
-- all that will ever be there, so what it lacks is burnt. Needs READ COMMITTED.
create or replace function pgaq_private.ring_horizon(r pgaq_private.rings) returns bigint
language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);  -- before the locks are listed
begin
  -- The key is the position's low 32 bits, and so the distance is taken as a signed 32-bit number.
  return head - greatest(0, (
    select max((head - l.objid::bigint)::bit(32)::int) from pg_locks l
    where l.locktype = 'advisory' and l.classid = pgaq_private.ring_writers_lock(r.id)::oid and l.objsubid = 2
      and l.pid is distinct from pg_backend_pid()
      and l.database = (select oid from pg_database where datname = current_database())));
end $$;
