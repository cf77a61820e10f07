-- Whoever truncates a segment keeps its locks until the caller's transaction ends. A sequence for
-- each segment tells others which transaction that is and, in its low 14 bits, at which tenth of a
-- second it began to. It is read only while those locks are held, so it means nothing after a
-- restore.
create or replace function pgaq_private.truncation_clock_bits()
returns int language sql immutable as $$
  select 14
$$;

-- The tenths of a second since the clock showed `reading`. The clock goes round in 27 minutes.
create or replace function pgaq_private.tenths_since(reading bigint)
returns bigint language sql as $$
  select ((extract(epoch from clock_timestamp()) * 10)::bigint - reading)
    & ((1 << pgaq_private.truncation_clock_bits()) - 1)
$$;

create or replace function pgaq_private.note_truncation(ring_id int, segment int)
returns bigint language sql as $$
  select setval(pgaq_private.truncation_counter(ring_id, segment),
    (pg_current_xact_id()::text::bigint << pgaq_private.truncation_clock_bits())
      | pgaq_private.tenths_since(0))
$$;

create or replace function pgaq_private.truncating_transaction(ring_id int, segment int)
returns xid8 language sql as $$
  select (pg_sequence_last_value(pgaq_private.truncation_counter(ring_id, segment))
    >> pgaq_private.truncation_clock_bits())::text::xid8
$$;

-- A commit is seen a moment before its locks are freed. What that transaction wrote to the segment
-- must be read from then on.
create or replace function pgaq_private.truncation_has_ended(ring_id int, segment int)
returns boolean language plpgsql stable as $$
begin
  return pg_visible_in_snapshot(
    pgaq_private.truncating_transaction(ring_id, segment), pg_current_snapshot());
end $$;

-- A writer that has caught up with an open truncation gives it a second, since only vacuum can
-- reclaim the spill table, and takes over if it rolls back. Says whether the segment is now locked
-- for writing.
create or replace function pgaq_private.wait_for_truncation(ring_id int, segment int)
returns boolean language plpgsql as $$
declare
  patience_in_tenths constant int := 10;
  counter constant regclass := pgaq_private.truncation_counter(ring_id, segment);
  r pgaq_private.rings;
begin
  while pgaq_private.tenths_since(pg_sequence_last_value(counter)) < patience_in_tenths loop
    perform pg_sleep_for('2 ms');
    if pg_xact_status(pgaq_private.truncating_transaction(ring_id, segment)) = 'aborted' then
      select * into r from pgaq_private.rings where id = ring_id;
      perform pgaq_private.truncate_segment(r, segment);
    end if;
    if pgaq_private.try_share_segment('segment_write', ring_id, segment) then
      return true;
    end if;
  end loop;
  return false;
end $$;
