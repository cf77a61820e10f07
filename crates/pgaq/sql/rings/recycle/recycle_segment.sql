-- Deleting what has been read would leave it to vacuum, which any old snapshot holds up. TRUNCATE
-- gives the space back at once, so a segment is truncated before the writers come round to it. That
-- is tidying up: it never waits for a lock, and never fails a write.

-- For a writer that has taken the positions `first` to `last`, and so will wait for no room while
-- it holds a segment's locks.
create or replace function pgaq_private.recycle_ahead(
  r pgaq_private.rings, first bigint, last bigint, allowance bigint
) returns void language plpgsql as $$
declare
  start bigint := pgaq_private.ring_segment_start(r.segment_size, first);
begin
  while start <= last loop
    if start >= first then
      -- Whoever has a segment's first position recycles it.
      perform pgaq_private.recycle_segment(r, pgaq_private.ring_segment(r.segment_size, start));
    elsif start > allowance then
      -- That writer has not been through yet, and this one may be there sooner.
      perform pgaq_private.truncate_segment(r, pgaq_private.ring_segment(r.segment_size, start));
    end if;
    start := start + r.segment_size;
  end loop;
  -- Then the spare, if it can be truncated yet.
  perform pgaq_private.truncate_segment(r, pgaq_private.ring_segment(r.segment_size, start));
end $$;

-- Truncates a segment. Where that cannot be had, and in the spill table, what has been read is
-- deleted and left to vacuum. Says how many tables it changed.
create or replace function pgaq_private.recycle_segment(r pgaq_private.rings, segment int)
returns int language plpgsql as $$
declare
  truncated constant int := pgaq_private.truncate_segment(r, segment);
  parts text[];
  part text;
  thinned int := 0;
begin
  perform pgaq_private.lock_segment('segment_recycle', r.id, segment);
  parts := pgaq_private.ring_parts_in_use(r, segment) || pgaq_private.ring_parts_in_use(r, null);
  if parts <> '{}' then
    r := pgaq_private.ring_to_recycle(r);
  end if;
  foreach part in array parts loop
    thinned := thinned + (pgaq_private.delete_read_rows(r, part, segment) > 0)::int;
  end loop;
  if thinned = 0 then
    raise lock_not_available;  -- frees the locks
  end if;
  return truncated + thinned;
exception when lock_not_available or serialization_failure or disk_full then
  return truncated;
end $$;

-- The ring as it is now. Keeps rewinds and new readers out, and fails to serialize if one came
-- after the snapshot; see pgaq_private.stop_ring_recycling.
create or replace function pgaq_private.ring_to_recycle(r pgaq_private.rings)
returns pgaq_private.rings language plpgsql as $$
begin
  select * into r from pgaq_private.rings where id = r.id for share nowait;
  return r;
end $$;

-- For a transaction that makes messages wanted. Nothing is recycled until it ends, nor afterwards
-- by anyone whose snapshot does not show it.
create or replace function pgaq_private.stop_ring_recycling(r pgaq_private.rings)
returns void language sql as $$
  update pgaq_private.rings set first_position = first_position where id = r.id
$$;
