-- Truncates a segment if nobody needs it, and says how many tables that was. If none, it keeps no
-- lock, so that the next writer can try. Each step that cannot go on raises lock_not_available.
create or replace function pgaq_private.truncate_segment(r pgaq_private.rings, segment int)
returns int language plpgsql as $$
declare
  parts text[];
  part text;
  truncated int := 0;
begin
  -- 1. One transaction at a time. Even measuring a table would wait for whoever is truncating it.
  perform pgaq_private.lock_segment('segment_recycle', r.id, segment);
  parts := pgaq_private.ring_parts_in_use(r, segment);
  if parts = '{}' then
    raise lock_not_available;
  end if;

  -- 2. Shut the writers out, so that the answer of step 3 stays true.
  perform pgaq_private.note_truncation(r.id, segment);
  perform pgaq_private.lock_segment('segment_write', r.id, segment);

  -- 3. Only if nobody needs it may readers be made to pass it by.
  r := pgaq_private.ring_to_recycle(r);
  if pgaq_private.segment_is_needed(r, segment) then
    raise lock_not_available;
  end if;
  perform pgaq_private.lock_segment('segment_read', r.id, segment);

  -- 4. The messages, and then the journal. Without its journal an old snapshot sees a reader at the
  --    start of the segment, which is harmless only if the messages there are gone too.
  foreach part in array array_remove(parts, 'journal') loop
    truncated := truncated + pgaq_private.try_truncate(r.id, part, segment)::int;
  end loop;
  if 'journal' = any(parts) and truncated = cardinality(parts) - 1
    and not pgaq_private.journal_is_needed(r, segment)
    and pg_try_advisory_xact_lock(
      pgaq_private.lock_class('segment_journal'), pgaq_private.segment_key(r.id, segment))
  then
    truncated := truncated + pgaq_private.try_truncate(r.id, 'journal', segment)::int;
  end if;
  if truncated = 0 then
    raise lock_not_available;
  end if;
  return truncated;
exception when lock_not_available or serialization_failure then
  return 0;
end $$;

-- Whether a segment, with its writers shut out, holds a message that is unread, that a rewind can
-- reach, or that another snapshot sees as unread. It judges by positions, which is safe under any
-- snapshot. A fresh snapshot also shows which positions have been taken and not yet written.
create or replace function pgaq_private.segment_is_needed(r pgaq_private.rings, segment int)
returns boolean language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
  oldest constant bigint := pgaq_private.ring_oldest(r, head);
  newest constant bigint := case
    when pgaq_private.reads_committed() then pgaq_private.segment_last_stored(r, segment) else head
  end;
  needed int8multirange := pgaq_private.span(oldest, null) + pgaq_private.ring_wanted(r);
begin
  if pgaq_private.lies_in_segment(r, needed * pgaq_private.span(null, newest), segment) then
    return true;
  end if;
  -- Another snapshot also sees rows that have been deleted, all of which lie before `oldest`.
  needed := pgaq_private.ring_needed_by_snapshots(r);
  return pgaq_private.lies_in_segment(
    r, needed * pgaq_private.span(null, greatest(newest, oldest - 1)), segment);
end $$;

-- Whether a reader keeps its place in a segment's journal. An old snapshot cannot see who has moved
-- there since, but only a reader that was behind it can have, or any once the writers reached it.
create or replace function pgaq_private.journal_is_needed(r pgaq_private.rings, segment int)
returns boolean language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
begin
  return exists (
    select from pgaq_private.ring_readers_of(r) reader
    where reader.journal = segment or (not pgaq_private.reads_committed()
      and pgaq_private.lies_in_segment(
        r, pgaq_private.span(lower(reader.unread) - 1, head), segment)));
end $$;
