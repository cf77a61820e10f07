-- A note is kept in a slot: six sequences, each a word of 63 bits. From the top bit down:
--
--   word 1   lane 31, priority 32
--   word 2   first id 63
--   word 3   last writer 32, span of writers 15, attempts 16
--   word 4   milliseconds since 1970 42, is_over 1, span of ids 20
--   word 5   first turn 43, span of turns 20
--   word 6   last id 63
--
-- The last two are read only for a note on positions that have turns.
--
-- The writers and the attempts share a word, so a slot that a crash left half written cannot
-- charge a row with another's attempts.

create or replace function pgaq_private.slot_limit(name text)
returns bigint language sql immutable as $$
  select case name
    when 'span' then 1048574
    when 'writer_span' then 32766
    when 'attempts' then 65534
    -- The next value of each of those fields has a meaning of its own.
    when 'has_turns' then 1048575
    when 'every_earlier_writer' then 32767
    when 'bookmark' then 65535
  end::bigint
$$;

-- Whether a slot can hold a note's positions.
create or replace function pgaq_private.fits_a_slot(note pgaq_private.note)
returns boolean language sql immutable as $$
  select pgaq_private.distance(note.first_pos, note.last_pos) <= pgaq_private.slot_limit('span')
$$;

-- The first_writer of a note that covers its rows whoever wrote them, up to this transaction.
create or replace function pgaq_private.earliest_writer(last_writer bigint)
returns bigint language sql immutable as $$
  select last_writer - 2147483647
$$;

create or replace function pgaq_private.slot_word(slot int, word int)
returns regclass language sql stable as $$
  select ('pgaq_private.slot_' || slot::text || '_' || word::text)::regclass
$$;

-- A bit for each slot. While it is 0, no take need look at any note.
create or replace function pgaq_private.slots_in_use()
returns bigint language sql as $$
  select coalesce(pg_sequence_last_value('pgaq_private.slots_in_use'), 0)
$$;

create or replace function pgaq_private.read_slot(slot int)
returns pgaq_private.note language plpgsql as $$
declare
  place constant bigint := pg_sequence_last_value(pgaq_private.slot_word(slot, 1));
  first_id constant bigint := pg_sequence_last_value(pgaq_private.slot_word(slot, 2));
  count constant bigint := pg_sequence_last_value(pgaq_private.slot_word(slot, 3));
  extent constant bigint := pg_sequence_last_value(pgaq_private.slot_word(slot, 4));
  priority constant int := place::bit(32)::int;
  first_pos numeric := pgaq_private.position(priority, first_id);
  last_pos numeric := first_pos + (extent & 1048575);
  turns bigint;
  last_writer constant bigint := pgaq_private.full_txid(count >> 31);
  writer_span constant bigint := (count >> 16) & 32767;
begin
  if extent & 1048575 = pgaq_private.slot_limit('has_turns') then
    turns := pg_sequence_last_value(pgaq_private.slot_word(slot, 5));
    first_pos := pgaq_private.turn_position(priority, turns >> 20, first_id);
    last_pos := pgaq_private.turn_position(priority, (turns >> 20) + (turns & 1048575),
      pg_sequence_last_value(pgaq_private.slot_word(slot, 6)));
  end if;
  return row(
    slot, (place >> 32)::int, first_pos, last_pos,
    case writer_span
      when pgaq_private.slot_limit('every_earlier_writer')
        then pgaq_private.earliest_writer(last_writer)
      else last_writer - writer_span
    end,
    last_writer,
    nullif(count & 65535, pgaq_private.slot_limit('bookmark'))::int,
    (extent >> 20) & 1 = 1,
    to_timestamp((extent >> 21) / 1000.0::float8)
  )::pgaq_private.note;
end $$;

-- One statement writes all the words, so that a cancel cannot come between them.
create or replace function pgaq_private.write_slot(slot int, note pgaq_private.note)
returns void language plpgsql as $$
declare
  priority constant int := pgaq_private.priority_at(note.first_pos);
  writer_span constant bigint :=
    least(note.last_writer - note.first_writer, pgaq_private.slot_limit('every_earlier_writer'));
  attempts constant bigint := case
    when note.attempts is null then pgaq_private.slot_limit('bookmark')
    else least(note.attempts, pgaq_private.slot_limit('attempts'))
  end;
  milliseconds constant bigint := ceil(extract(epoch from note.at) * 1000)::bigint;
  has_turns constant boolean := pgaq_private.has_turn(note.first_pos);
  span constant bigint := pgaq_private.distance(note.first_pos, note.last_pos);
begin
  perform
    setval(pgaq_private.slot_word(slot, 1), (note.lane::bigint << 32) | (priority & 4294967295)),
    setval(pgaq_private.slot_word(slot, 2), pgaq_private.id_at(note.first_pos)),
    setval(pgaq_private.slot_word(slot, 3),
      ((note.last_writer & 4294967295) << 31) | (writer_span << 16) | attempts),
    setval(pgaq_private.slot_word(slot, 4), (milliseconds << 21) | (note.is_over::int << 20)
      | case when has_turns then pgaq_private.slot_limit('has_turns') else span end),
    case when has_turns then array[
      setval(pgaq_private.slot_word(slot, 5), (pgaq_private.turn_at(note.first_pos) << 20) | span),
      setval(pgaq_private.slot_word(slot, 6), pgaq_private.id_at(note.last_pos))]
    end;
end $$;

-- The notes of one lane, or of all. The lock is held for this call only.
create or replace function pgaq_private.read_slots(lane int)
returns pgaq_private.note[] language plpgsql as $$
declare
  notes pgaq_private.note[] := '{}'::pgaq_private.note[];
  in_use bigint;
begin
  perform pg_advisory_xact_lock_shared(pgaq_private.lock_class('slots'), 0);
  in_use := pgaq_private.slots_in_use();
  for slot in 0..pgaq_private.attempts_limit('slots') - 1 loop
    exit when in_use >> slot = 0;
    if (in_use >> slot) & 1 = 1
      and (lane is null or pg_sequence_last_value(pgaq_private.slot_word(slot, 1)) >> 32 = lane)
    then
      notes := notes || pgaq_private.read_slot(slot);
    end if;
  end loop;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return notes;
end $$;

-- The only way to change the slots. It frees those of the `old` notes that nobody has changed
-- since they were read, and writes the `new` note, if there is one. It says whether it wrote.
--
-- A note that only says something new about the old ones is dropped if they have changed. One
-- that `must` be kept takes a free slot then.
create or replace function pgaq_private.replace_notes(
  old pgaq_private.note[], new pgaq_private.note, must boolean default false
) returns boolean language plpgsql as $$
declare
  note pgaq_private.note;
  in_use bigint;
  has_changed boolean := false;
  slot int;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('slots'), 0);
  in_use := pgaq_private.slots_in_use();

  -- 1. Free the old notes' slots.
  foreach note in array old loop
    if (in_use >> note.slot) & 1 = 1 and pgaq_private.read_slot(note.slot) = note then
      in_use := in_use & ~(1::bigint << note.slot);
    else
      has_changed := true;
    end if;
  end loop;

  -- 2. Write the new note into the first free one.
  if new.lane is not null then
    slot := (
      select min(s) from generate_series(0, pgaq_private.attempts_limit('slots') - 1) s
      where (in_use >> s) & 1 = 0 and (must or not has_changed));
    if slot is null then
      raise sqlstate 'AQ299';
    end if;
    perform pgaq_private.write_slot(slot, new);
    in_use := in_use | (1::bigint << slot);
  end if;

  perform setval('pgaq_private.slots_in_use', in_use);
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return slot is not null;
end $$;
