-- The statements behind rings/recycle, which says when each is safe.

-- The parts of a segment that take up room. For a null segment, the spill table if it does.
create or replace function pgaq_private.ring_parts_in_use(r pgaq_private.rings, the_segment int)
returns text[] language plpgsql as $$
begin
  return array(
    select part from pgaq_private.ring_parts(r)
    where segment is not distinct from the_segment and pg_relation_size(relation) > 0);
end $$;

-- Truncates a table if that needs no wait, and no room that is not there.
create or replace function pgaq_private.try_truncate(ring_id int, part text, segment int)
returns boolean language plpgsql as $$
begin
  execute format('lock table %1$s nowait; truncate %1$s',
    pgaq_private.ring_table(ring_id, part, segment));
  return true;
exception when lock_not_available or object_in_use or disk_full then
  return false;
end $$;

-- Deletes rows that nobody can read again from one part, and says how many. A writer does this on
-- its way, so the work is bounded: what is left goes with a later call, or a later truncation.
create or replace function pgaq_private.delete_read_rows(
  r pgaq_private.rings, part text, segment int
) returns bigint language plpgsql as $$
declare
  at_most constant int := 10000;
  -- Rows from further back were deleted before, and an old snapshot may have let them pile up.
  look_back constant bigint := 2 * pgaq_private.ring_lap(r);
  head constant bigint := pgaq_private.ring_head(r);
  deleted bigint;
begin
  if part = 'journal' then
    execute format($query$
      delete from %1$s where ctid = any(array(
        select old.ctid from pgaq_private.ring_readers reader, lateral (
          select ctid from %1$s
          where lane = reader.lane and version between reader.version - $2 and reader.version - 1
          offset 0) old
        where reader.ring_id = $1 limit $3))
    $query$, pgaq_private.ring_table(r.id, part, segment)) using r.id, look_back, at_most;
  else
    execute format($query$
      delete from %1$s where ctid = any(array(
        select ctid from %1$s
        where pos >= $1 and pos < $2 and not int8range(pos - coalesce(earlier, 0), pos + 1) && $3
        limit $4 for update skip locked))
    $query$, pgaq_private.ring_table(r.id, part, case when part <> 'spill' then segment end))
    -- The spill table is never truncated, so nothing in it may be passed over.
    using case when part = 'spill' then 0 else head - look_back end,
      pgaq_private.ring_oldest(r, head), pgaq_private.ring_wanted(r), at_most;
  end if;
  get diagnostics deleted = row_count;
  return deleted;
end $$;

-- Moves the `kept` entries to the segments in which the ring's new segment size has them. Copying
-- them aside and truncating would be quicker, but would empty the ring for every older snapshot.
-- The space of the old rows comes back when their segments are next truncated.
create or replace function pgaq_private.relocate_ring_entries(
  r pgaq_private.rings, kept int8multirange
) returns void language plpgsql as $$
declare
  table_name text;
  pair record;
begin
  -- 1. The messages of a pack may belong in different segments now, so each gets a row.
  for table_name in
    select p.relation from pgaq_private.ring_parts(r) p where p.part in ('main', 'alternate')
  loop
    execute format($query$
      with packs as (
        delete from %1$s where earlier > 0 and int8range(pos - earlier, pos + 1) && $1 returning *)
      insert into %1$s (
        pos, id, enqueued_at, payload, headers, correlation, original_id, original_queue)
      select m.pos, m.id, e.enqueued_at, m.payload, e.headers, e.correlation, m.original_id,
        e.original_queue
      from packs e, pgaq_private.unpack_ring_entry(
        e.pos, e.earlier, null, e.ids, null, e.payloads, null, e.original_ids) m
    $query$, table_name) using kept;
  end loop;

  -- 2. Move the rows.
  for pair in
    select source.relation as source, target.relation as target, target.segment
    from pgaq_private.ring_parts(r) source join pgaq_private.ring_parts(r) target using (part)
    where part in ('main', 'alternate') and source.segment <> target.segment
  loop
    execute format($query$
      with moved as (
        delete from %s where pgaq_private.ring_segment($1, pos) = $2 and pos <@ $3 returning *)
      insert into %s select * from moved
    $query$, pair.source, pair.target) using r.segment_size, pair.segment, kept;
  end loop;
end $$;
