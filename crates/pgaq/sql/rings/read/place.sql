-- A reader as it stands now. If its journal is being truncated, the reader has just left it, and
-- the row alone gives a place that it has passed, which errs on the safe side.
create or replace function pgaq_private.ring_reader(r pgaq_private.rings, the_lane int) returns pgaq_private.ring_readers
language plpgsql stable set enable_seqscan = off set enable_sort = off set plan_cache_mode = force_generic_plan as $$
declare
  reader pgaq_private.ring_readers;
begin
  select * into reader from pgaq_private.ring_readers where lane = the_lane;
  if not found then
    raise exception 'ring "%" has lost this reader', r.name using errcode = 'AQ013', hint = 'Add it with pgaq.subscribe.';
  elsif pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('segment_journal'), r.id * 6 + reader.journal) then
    return pgaq_store.read_journal(r.id, reader);
  end if;
  return reader;
end $$;

-- Keeps no lock.
create or replace function pgaq_private.ring_readers_of(r pgaq_private.rings) returns setof pgaq_private.ring_readers
language plpgsql stable as $$
declare
  readers pgaq_private.ring_readers[];
begin
  readers := array(select pgaq_private.ring_reader(r, e.lane) from pgaq_private.ring_readers e where e.ring_id = r.id);
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return query select * from unnest(readers);
end $$;

-- Waits for a reader's open transaction, and keeps others from moving it.
create or replace function pgaq_private.lock_ring_reader(r pgaq_private.rings, lane int) returns pgaq_private.ring_readers
language plpgsql as $$
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring_reader'), lane);
  return (select pgaq_private.ring_reader(r, lane));
end $$;

-- Stores a locked reader's new place, in the journal of the position just before it.
create or replace function pgaq_private.move_ring_reader(r pgaq_private.rings, reader pgaq_private.ring_readers, place int8multirange)
returns pgaq_private.ring_readers language plpgsql as $$
declare
  segment int := pgaq_private.ring_segment(r.segment_size, lower(place) - 1);
begin
  if place = reader.unread then
    return reader;
  elsif segment is distinct from reader.journal and not pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('segment_write'), r.id * 6 + segment) then
    segment := null;  -- it is being emptied
  end if;
  reader.version := reader.version + 1;
  reader.unread := place;
  if segment = reader.journal then
    reader := pgaq_store.write_journal(r.id, reader);
  else
    reader.journal := segment;
    update pgaq_private.ring_readers set version = reader.version, journal = segment, unread = place where lane = reader.lane;
  end if;
  return case when set_config('pgaq.ring_moved_' || r.id::text, 'on', true) is not null then reader end;
end $$;

-- What stays unread once these messages are read: not they, nor burnt positions up to `reached`.
create or replace function pgaq_private.ring_place_after(
  r pgaq_private.rings, reader pgaq_private.ring_readers, messages pgaq.message[], reached bigint
) returns int8multirange language plpgsql as $$
declare
  passed constant int8multirange := reader.unread * pgaq_private.span(null, reached);
  holes int8multirange;
begin
  if pgaq_private.size_of(passed) = cardinality(messages) then
    return reader.unread - passed;
  end if;
  holes := passed - pgaq_private.set_of(array(select receipt::bigint from unnest(messages)));
  return reader.unread - passed + (holes - pgaq_private.ring_burnt(r, holes, reader.lane));
end $$;
