-- A note on the rows of two others, if a slot can hold it. A transaction that is still open could
-- add a row between theirs, so none of the `unfinished` may be among its writers, unless they have
-- the same writers and either just one, or no gap between them.
create or replace function pgaq_private.joined_note(
  a pgaq_private.note, b pgaq_private.note, unfinished int8multirange
) returns pgaq_private.note language plpgsql immutable as $$
declare
  has_gap constant boolean :=
    greatest(a.first_pos, b.first_pos) - least(a.last_pos, b.last_pos) > 1;
  has_same_writers constant boolean :=
    (a.first_writer, a.last_writer) = (b.first_writer, b.last_writer);
begin
  a.first_pos := least(a.first_pos, b.first_pos);
  a.last_pos := greatest(a.last_pos, b.last_pos);
  a.first_writer := least(a.first_writer, b.first_writer);
  a.last_writer := greatest(a.last_writer, b.last_writer);
  if a.attempts <> b.attempts or not pgaq_private.fits_a_slot(a) then
    return null;
  elsif has_same_writers and (a.first_writer = a.last_writer or not has_gap) then
    return a;
  elsif unfinished && int8range(a.first_writer, a.last_writer + 1) or (
    not has_same_writers
    and a.last_writer - a.first_writer > pgaq_private.slot_limit('writer_span'))
  then
    return null;
  end if;
  return a;
end $$;

-- Keeps a note in place of those that it covers, and says whether there was room. `keep_room` is
-- how many of the lane's places it must leave free.
--
-- Housekeeping writes notes without locking their rows, so a retry can have begun since it looked.
-- A note with more attempts therefore stays, unless the caller `takes_back` an attempt of its own.
create or replace function pgaq_private.save_note(
  new pgaq_private.note, keep_room int, takes_back boolean
) returns boolean language plpgsql as $$
declare
  n constant pgaq_private.lane_notes := pgaq_private.notes_of(new.lane);
  covered constant pgaq_private.note[] := array(
    select old from unnest(n.notes) old
    where pgaq_private.note_covers(new, old.first_pos, old.first_writer)
      and pgaq_private.note_covers(new, old.last_pos, old.last_writer)
      and (old.attempts <= new.attempts or takes_back));
begin
  if new.attempts = 0 and cardinality(covered) = 0 and pgaq_private.widen_blank_note(n, new) then
    return true;
  elsif cardinality(covered) = 0 and n.room <= keep_room then
    return false;
  end if;
  return pgaq_private.replace_notes(covered, new, must => true);
end $$;

-- A blank note has no attempts. It says that its rows' marks are no failures, but were left by a
-- cancel, a lock or a call that delivered nothing. One transaction can cancel any number of
-- messages, so when a lane has enough blank notes, one of them grows. The rows that it takes in
-- on the way lose one failure at most.
create or replace function pgaq_private.widen_blank_note(
  n pgaq_private.lane_notes, new pgaq_private.note
) returns boolean language plpgsql as $$
declare
  blanks constant pgaq_private.note[] := array(
    select b from unnest(n.notes) b where b.attempts = 0 order by abs(b.last_pos - new.first_pos));
  nearest constant pgaq_private.note := blanks[1];
  wider pgaq_private.note := nearest;
begin
  if cardinality(blanks) = 0
    or (cardinality(blanks) < pgaq_private.attempts_limit('blank_notes_of_a_lane') and n.room > 0)
  then
    return false;
  end if;
  wider.first_pos := least(nearest.first_pos, new.first_pos);
  wider.last_pos := greatest(nearest.last_pos, new.last_pos);
  wider.last_writer := greatest(nearest.last_writer, new.last_writer);
  wider.first_writer := pgaq_private.earliest_writer(wider.last_writer);
  wider.at := new.at;
  return pgaq_private.fits_a_slot(wider) and pgaq_private.replace_notes(array[nearest], wider);
end $$;
