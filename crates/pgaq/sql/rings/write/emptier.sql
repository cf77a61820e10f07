-- Whoever empties a segment keeps its locks until the caller's transaction ends. A sequence for
-- each segment tells others which transaction that is and, in its low 14 bits, at which tenth of a
-- second it began to. It is read only while those locks are held, so it means nothing after a restore.
create or replace function pgaq_private.tenths() returns bigint
language sql as $$ select (extract(epoch from clock_timestamp()) * 10)::bigint & 16383 $$;

create or replace function pgaq_private.note_emptier(ring_id int, segment int) returns bigint
language sql as $$
  select setval(pgaq_private.ring_table(ring_id, 'emptier', segment), (pg_current_xact_id()::text::bigint << 14) | pgaq_private.tenths())
$$;

-- A commit is seen a moment before its locks are freed. What the emptier wrote must be read then.
create or replace function pgaq_private.emptier_has_ended(ring_id int, segment int) returns boolean
language plpgsql stable as $$
begin
  return pg_visible_in_snapshot((pg_sequence_last_value(pgaq_private.ring_table(ring_id, 'emptier', segment)) >> 14)::text::xid8, pg_current_snapshot());
end $$;

-- A writer that has caught up with the emptier gives it a second, since only vacuum can reclaim
-- the spill table, and takes over if it rolls back. Says whether the segment is now open for writing.
create or replace function pgaq_private.outwait_emptier(ring_id int, segment int) returns boolean
language plpgsql as $$
declare
  note constant regclass := pgaq_private.ring_table(ring_id, 'emptier', segment);
begin
  while (pgaq_private.tenths() - pg_sequence_last_value(note)) & 16383 < 10 loop
    perform pg_sleep(0.002);
    if pg_xact_status((pg_sequence_last_value(note) >> 14)::text::xid8) = 'aborted' then
      perform pgaq_private.ring_truncate(r, segment) from pgaq_private.rings r where r.id = ring_id;
    end if;
    if pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('segment_write'), ring_id * 6 + segment) then
      return true;
    end if;
  end loop;
  return false;
end $$;
