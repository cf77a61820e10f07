-- A reader as it stands now: its row, brought up to date from its journal. If the journal is being
-- truncated, the reader has just left it. The row alone then gives a place that the reader has
-- passed, which errs on the safe side.
create or replace function pgaq_private.ring_reader(r pgaq_private.rings, the_lane int)
returns pgaq_private.ring_readers language plpgsql stable
set enable_seqscan = off set enable_sort = off set plan_cache_mode = force_generic_plan as $$
declare
  reader pgaq_private.ring_readers;
begin
  select * into reader from pgaq_private.ring_readers where lane = the_lane;
  if not found then
    raise exception 'ring "%" has lost this reader', r.name
      using errcode = 'AQ013', hint = 'Add it with pgaq.subscribe.';
  elsif pgaq_private.try_share_segment('segment_journal', r.id, reader.journal) then
    return pgaq_store.read_journal(r.id, reader);
  end if;
  return reader;
end $$;

-- All of a ring's readers as they stand now. Keeps no lock.
create or replace function pgaq_private.ring_readers_of(r pgaq_private.rings)
returns setof pgaq_private.ring_readers language plpgsql stable as $$
declare
  readers pgaq_private.ring_readers[];
begin
  readers := array(
    select pgaq_private.ring_reader(r, lane) from pgaq_private.ring_readers where ring_id = r.id);
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return query select * from unnest(readers);
end $$;

-- The positions that some reader has not read.
create or replace function pgaq_private.ring_wanted(r pgaq_private.rings)
returns int8multirange language plpgsql stable as $$
begin
  return (
    select coalesce(range_agg(run), '{}') from pgaq_private.ring_readers_of(r), unnest(unread) run);
end $$;

-- Waits for a reader's open transaction, and keeps others from moving it.
create or replace function pgaq_private.lock_ring_reader(r pgaq_private.rings, lane int)
returns pgaq_private.ring_readers language plpgsql as $$
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring_reader'), lane);
  -- This is a statement of its own, so that it sees what that transaction did.
  return (select pgaq_private.ring_reader(r, lane));
end $$;

-- Stores a locked reader's new place, and gives the reader as it then stands. The place goes in the
-- journal of the position just before it, or in the reader's row when that is another journal.
create or replace function pgaq_private.move_ring_reader(
  r pgaq_private.rings, reader pgaq_private.ring_readers, place int8multirange
) returns pgaq_private.ring_readers language plpgsql as $$
declare
  segment int := pgaq_private.ring_segment(r.segment_size, lower(place) - 1);
  saved text;  -- an assignment costs a third of a PERFORM
begin
  if place = reader.unread then
    return reader;
  end if;
  saved := pgaq_private.save_ring_move(r.id, lower(reader.unread));
  reader.version := reader.version + 1;
  reader.unread := place;

  if segment is distinct from reader.journal then
    if not pgaq_private.try_share_segment('segment_write', r.id, segment) then
      segment := null;  -- it is being truncated
    end if;
  elsif pgaq_private.has_journaled() then
    return pgaq_store.write_journal(r.id, reader);
  else
    -- On a full disk the journal cannot grow, but the row can be updated within its page. Catching
    -- that takes a subtransaction, and so a transaction does it only until it has found room.
    begin
      saved := pgaq_private.save_journaled();
      return pgaq_store.write_journal(r.id, reader);
    exception when disk_full then
      segment := null;
    end;
  end if;

  reader.journal := segment;
  update pgaq_private.ring_readers set version = reader.version, journal = segment, unread = place
  where lane = reader.lane;
  return reader;
end $$;

-- A reader's place once it has read `messages`, which are all that it found among the positions
-- `searched`. The others there stay unread, unless they are abandoned.
create or replace function pgaq_private.ring_place_after(
  r pgaq_private.rings, reader pgaq_private.ring_readers, messages pgaq.message[],
  searched int8multirange
) returns int8multirange language plpgsql as $$
declare
  read int8multirange;
begin
  if pgaq_private.position_count(searched) = cardinality(messages) then
    return reader.unread - searched;
  end if;
  read := pgaq_private.positions_of_messages(messages);
  return reader.unread - read - pgaq_private.ring_abandoned(r, searched - read, reader.lane);
end $$;
