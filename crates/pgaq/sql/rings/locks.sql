-- How rings use the lock classes that session/locks.sql lists.

-- The key of a segment's locks.
create or replace function pgaq_private.segment_key(ring_id int, segment int)
returns int language sql immutable as $$
  select ring_id * pgaq_private.ring_segment_count() + segment
$$;

-- Takes one of a segment's locks along with others, if that needs no wait.
create or replace function pgaq_private.try_share_segment(class text, ring_id int, segment int)
returns boolean language sql as $$
  select pg_try_advisory_xact_lock_shared(
    pgaq_private.lock_class(class), pgaq_private.segment_key(ring_id, segment))
$$;

-- Takes one of a segment's locks alone, or raises lock_not_available.
create or replace function pgaq_private.lock_segment(class text, ring_id int, segment int)
returns void language plpgsql as $$
begin
  if not pg_try_advisory_xact_lock(
    pgaq_private.lock_class(class), pgaq_private.segment_key(ring_id, segment))
  then
    raise lock_not_available;
  end if;
end $$;

-- The segment, locked for reading, or null. One that some open transaction is truncating holds no
-- message that is wanted, so it is left out rather than waited for.
create or replace function pgaq_private.ring_segment_to_read(ring_id int, segment int)
returns int language plpgsql stable as $$
begin
  if pgaq_private.try_share_segment('segment_read', ring_id, segment) then
    return segment;
  elsif pgaq_private.truncation_has_ended(ring_id, segment) then
    perform pg_advisory_xact_lock_shared(
      pgaq_private.lock_class('segment_read'), pgaq_private.segment_key(ring_id, segment));
    return segment;
  end if;
  return null;
end $$;

-- Locks a segment for writing. False means that whoever truncated it stays open, and that the
-- spill table must do.
create or replace function pgaq_private.ring_segment_is_open(ring_id int, segment int)
returns boolean language sql as $$
  select pgaq_private.try_share_segment('segment_write', ring_id, segment)
    or pgaq_private.wait_for_truncation(ring_id, segment)
$$;

-- The keys on which other transactions in this database hold or await a lock of this class.
create or replace function pgaq_private.keys_locked_by_others(class int)
returns setof bigint language sql as $$
  select l.objid::bigint from pg_locks l
  where l.locktype = 'advisory' and l.classid = class::oid
    and l.objsubid = 2  -- a lock with a class and a key, not one of 64 bits
    and l.pid is distinct from pg_backend_pid()  -- a prepared transaction has no pid
    and l.database = (select oid from pg_database where datname = current_database())
$$;
