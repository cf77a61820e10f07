-- Counting attempts without autonomous transactions.
--
-- The simple way is a counter in the row, but the rollback that it should count undoes it. Only
-- two things survive a rollback:
--
--   * The row's mark (see rules/is_marked.sql). It counts one failure, for any number of rows.
--   * What setval writes. There is little room for that, so it holds a few *notes*. A note says
--     "these neighbouring rows have had N attempts", and so one note serves a whole batch.
--
-- Any transaction that commits can *store* a row's failures: it replaces the row by an unmarked
-- one with a higher count, or moves it to the exception queue. Four rules keep the counts exact
-- when far more messages fail than there are notes:
--
--   1. A note is never taken from rows that need it. It is freed when they are gone.
--   2. A failed row is delivered only if its attempt can be noted. Otherwise it waits until its
--      failures are stored.
--   3. In a lane that has notes, a take looks before it locks. It passes over the rows that must
--      wait, and so does not keep them from whoever could store their failures.
--   4. A take stores many failures only when it is likely to commit.
--
-- This folder keeps the notes, and store/table/failures applies them to rows.

create or replace function pgaq_private.attempts_limit(name text)
returns int language sql immutable as $$
  select case name
    -- All queues share the slots. Each slot is four places in the server's lock table for a
    -- transaction that reads it, and one bit of the sequence slots_in_use.
    when 'slots' then 32
    -- One lane's outage leaves notes for the others, and bookmarks have slots kept for them.
    when 'notes_of_a_lane' then 16
    when 'slots_for_bookmarks' then 2
    -- Notes that count nothing must leave room for those that do.
    when 'blank_notes_of_a_lane' then 4
    -- Two notes become one only after each of their rows has been checked.
    when 'span_to_merge' then 256
    -- A take that passes over more failed rows than this is in an outage, and will probably roll
    -- back itself.
    when 'few_rows' then 8
    -- How many failed rows a take passes at the head of a lane before it goes to the bookmark,
    -- and how many it passes from there. The second is more than the largest batch.
    when 'rows_at_the_head' then 40
    when 'rows_beyond' then 12000
    -- How many rows' failures one call stores: when it has nothing else to do, and on its way to
    -- a delivery. And how many bytes of payload that may copy.
    when 'rows_to_store' then 1000
    when 'rows_to_store_on_the_way' then 200
    when 'bytes_to_store' then 33554432
  end
$$;

-- A lane's notes. Null if it has none and there is room for some, as in a healthy lane.
create or replace function pgaq_private.notes_of(lane int)
returns pgaq_private.lane_notes language plpgsql as $$
declare
  n pgaq_private.lane_notes;
  note pgaq_private.note;
  free_slots constant int := pgaq_private.attempts_limit('slots')
    - bit_count(pgaq_private.slots_in_use()::bit(32))::int;
begin
  n.notes := '{}'::pgaq_private.note[];
  n.positions := '{}'::nummultirange;
  foreach note in array pgaq_private.read_slots(lane) loop
    if note.attempts is null then
      n.bookmark := note;
    else
      n.notes := n.notes || note;
      n.positions := n.positions + pgaq_private.from_to(note.first_pos, note.last_pos);
    end if;
  end loop;
  n.room := greatest(0, least(
    pgaq_private.attempts_limit('notes_of_a_lane') - cardinality(n.notes),
    free_slots - pgaq_private.attempts_limit('slots_for_bookmarks')));
  if cardinality(n.notes) = 0 and (n.bookmark).slot is null and n.room > 0 then
    return null;
  end if;
  return n;
end $$;

-- Whether a note is about this row. A row that has been replaced keeps its position but has a
-- new writer, and so leaves its notes behind. A slot holds the low 32 bits of a writer.
create or replace function pgaq_private.note_covers(
  note pgaq_private.note, pos numeric, txid bigint
) returns boolean language sql immutable as $$
  select pos between note.first_pos and note.last_pos
    and (txid - note.first_writer) & 4294967295 <= note.last_writer - note.first_writer
$$;

-- The note that counts for a row: of those that cover it, the one with the most attempts.
create or replace function pgaq_private.note_for(
  notes pgaq_private.note[], pos numeric, txid bigint
) returns pgaq_private.note language plpgsql immutable as $$
declare
  note pgaq_private.note;
  best pgaq_private.note;
begin
  foreach note in array notes loop
    if pgaq_private.note_covers(note, pos, txid) and note.attempts > coalesce(best.attempts, -1)
    then
      best := note;
    end if;
  end loop;
  return best;
end $$;

-- The lanes in which messages may be failing.
create or replace function pgaq_private.lanes_with_notes()
returns int[] language sql as $$
  select array(select distinct n.lane from unnest(pgaq_private.read_slots(null)) n)
$$;
