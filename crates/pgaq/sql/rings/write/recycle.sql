-- Whether a segment, with its writers shut out, holds no unread or replayable message. Judged by
-- positions, which is safe under any snapshot. A fresh one also shows which have yet to be written.
create or replace function pgaq_private.ring_is_spare(r pgaq_private.rings, the_segment int) returns boolean
language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
  newest bigint := head;
begin
  if pgaq_private.reads_committed() then
    execute (select format('select greatest(0, %s)', string_agg(format('(select max(pos) from %s)', relation), ', '))
      from pgaq_private.ring_parts(r) where segment = the_segment and part <> 'journal') into newest;
  end if;
  return not exists (
    select from pgaq_private.ring_pieces(r, pgaq_private.span(null, newest) * (pgaq_private.span(pgaq_private.ring_oldest(r, head), null)
      + pgaq_private.ring_wanted(r))) p
    where p.segment = the_segment);
end $$;

-- TRUNCATE hides rows from older snapshots too, and pg_dump takes its snapshot before it locks the tables.
create or replace function pgaq_private.dump_is_running() returns boolean
language plpgsql as $$
begin
  perform pg_stat_clear_snapshot();
  return exists (select from pg_stat_activity where datname = current_database() and application_name = 'pg_dump');
end $$;

-- Truncates a table if that needs no wait, and no room that is not there.
create or replace function pgaq_private.try_truncate(relation text) returns boolean
language plpgsql as $$
begin
  execute format('lock table %1$s nowait; truncate %1$s', relation);
  return true;
exception when lock_not_available or object_in_use or disk_full then
  return false;
end $$;

-- The tables of a segment that take up room. Locks it for recycling, or raises lock_not_available:
-- measuring a table would wait for whoever is truncating it.
create or replace function pgaq_private.lock_ring_segment(r pgaq_private.rings, the_segment int) returns text[]
language plpgsql as $$
begin
  if not pg_try_advisory_xact_lock(pgaq_private.lock_class('segment_recycle'), r.id * 6 + the_segment) then
    raise lock_not_available;
  end if;
  return array(select p.relation from pgaq_private.ring_parts(r) p where p.segment = the_segment and pg_relation_size(p.relation) > 0);
end $$;

-- Keeps rewinds and new readers out; fails to serialize if one came after the snapshot.
create or replace function pgaq_private.ring_to_recycle(r pgaq_private.rings) returns pgaq_private.rings
language plpgsql as $$
begin
  select * into r from pgaq_private.rings where id = r.id for share nowait;
  return r;
end $$;

-- Empties a spare segment, which gives the space back whatever snapshots are open, and says how many
-- tables that was. If none, it keeps no lock, so that the next writer can try.
create or replace function pgaq_private.ring_truncate(r pgaq_private.rings, the_segment int) returns int
language plpgsql as $$
declare
  key constant int := r.id * 6 + the_segment;
  used text[];
  relation text;
  truncated int := 0;
begin
  used := pgaq_private.lock_ring_segment(r, the_segment);
  if used = '{}' then
    raise lock_not_available;
  end if;
  perform pgaq_private.note_emptier(r.id, the_segment);
  -- Writers are shut out first, so that the answer stays true; only then may readers pass it by.
  if not pg_try_advisory_xact_lock(pgaq_private.lock_class('segment_write'), key) then
    raise lock_not_available;
  end if;
  r := pgaq_private.ring_to_recycle(r);
  if not pgaq_private.ring_is_spare(r, the_segment) or pgaq_private.dump_is_running()
    or not pg_try_advisory_xact_lock(pgaq_private.lock_class('segment_read'), key)
  then
    raise lock_not_available;
  end if;
  foreach relation in array used loop
    if relation = pgaq_private.ring_table(r.id, 'journal', the_segment) then
      continue when not pgaq_private.ring_journal_is_spare(r, the_segment);
      continue when not pg_try_advisory_xact_lock(pgaq_private.lock_class('segment_journal'), key);
    end if;
    truncated := truncated + pgaq_private.try_truncate(relation)::int;
  end loop;
  if truncated = 0 then
    raise lock_not_available;
  end if;
  return truncated;
exception when lock_not_available or serialization_failure then
  return 0;
end $$;

-- Truncates a segment. Where that cannot be had, and in the spill table, what has been read is
-- deleted and left to vacuum. Says how many tables it changed.
create or replace function pgaq_private.ring_recycle(r pgaq_private.rings, the_segment int) returns int
language plpgsql as $$
declare
  truncated constant int := pgaq_private.ring_truncate(r, the_segment);
  spill constant text := pgaq_private.ring_table(r.id, 'spill');
  used text[];
  relation text;
  deleted bigint;
  thinned int := 0;
begin
  begin
    used := pgaq_private.lock_ring_segment(r, the_segment) || array(select spill where pg_relation_size(spill) > 0);
    if used <> '{}' then
      r := pgaq_private.ring_to_recycle(r);
    end if;
    foreach relation in array used loop
      if relation = pgaq_private.ring_table(r.id, 'journal', the_segment) then
        execute format('delete from %s j where version < (select version from pgaq_private.ring_readers e where e.lane = j.lane)', relation);
      else
        execute format('delete from %1$s where ctid = any(array(select ctid from %1$s where pos < $1 and not pos <@ $2 for update skip locked))',
          relation) using pgaq_private.ring_oldest(r, pgaq_private.ring_head(r)), pgaq_private.ring_wanted(r);
      end if;
      get diagnostics deleted = row_count;
      thinned := thinned + (deleted > 0)::int;
    end loop;
    if thinned = 0 then
      raise lock_not_available;
    end if;
    return truncated + thinned;
  exception when lock_not_available or serialization_failure or disk_full then
    return truncated;  -- tidying up must not fail a write
  end;
end $$;

-- For a writer that has taken these positions, and so waits for no room while it holds a segment.
-- Whoever has the first position of a lap recycles that segment. One that comes before the `allowance`
-- has reached it may be there sooner, and tries too. Then the spare is emptied, if it can be yet.
create or replace function pgaq_private.ring_clear_the_way(r pgaq_private.rings, first bigint, last bigint, allowance bigint) returns void
language plpgsql as $$
declare
  edge bigint := first - first % r.segment_size;
begin
  while edge <= last loop
    if edge >= first then
      perform pgaq_private.ring_recycle(r, pgaq_private.ring_segment(r.segment_size, edge));
    elsif edge > allowance then
      perform pgaq_private.ring_truncate(r, pgaq_private.ring_segment(r.segment_size, edge));
    end if;
    edge := edge + r.segment_size;
  end loop;
  perform pgaq_private.ring_truncate(r, pgaq_private.ring_segment(r.segment_size, edge));
end $$;

-- Whether no reader keeps its place in a journal. An old snapshot cannot see who has moved there
-- since, but only a reader that was behind it can have, or any once the writers have reached it.
create or replace function pgaq_private.ring_journal_is_spare(r pgaq_private.rings, the_segment int) returns boolean
language plpgsql as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
begin
  return not exists (
    select from pgaq_private.ring_readers_of(r) reader
    where reader.journal = the_segment or (not pgaq_private.reads_committed() and the_segment in (
      select p.segment from pgaq_private.ring_pieces(r, pgaq_private.span(lower(reader.unread) - 1, head)) p)));
end $$;

create or replace function pgaq_private.ring_housekeep(q pgaq_private.queues) returns bigint
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  perform pgaq_private.ring_survey(r);
  return pgaq_private.ring_settle(q)
    + pgaq_private.ring_recycle(r, pgaq_private.ring_segment(r.segment_size, pgaq_private.ring_head(r) + r.segment_size));
end $$;
