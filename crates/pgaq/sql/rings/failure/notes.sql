-- A failed read rolls back all that it wrote, but for sequences. So what is known of a reader's
-- attempts is kept in *notes*: a run of positions and a count, packed into one number that a
-- sequence can hold. Zero is no note. Stored notes depend on this layout.
--
--   bit  62       gaps     the batch passed over positions that held no committed message
--   bit  61       singly   the batch has failed, and is being read again one message at a time
--   bits 32..60   first    the low 29 bits of the first position
--   bits 16..31   reach    how far beyond that the last position lies
--   bits  0..15   count    the attempts on the first message

create or replace function pgaq_private.note_shift(field text)
returns int language sql immutable as $$
  select case field
    when 'gaps' then 62 when 'singly' then 61 when 'first' then 32 when 'reach' then 16
    when 'count' then 0
  end
$$;

-- The most that a field holds, which is also its mask.
create or replace function pgaq_private.note_max(field text)
returns bigint language sql immutable as $$
  select (1::bigint << case field
    when 'gaps' then 1 when 'singly' then 1 when 'first' then 29 when 'reach' then 16
    when 'count' then 16
  end) - 1
$$;

create or replace function pgaq_private.note_field(note bigint, field text)
returns bigint language sql immutable as $$
  select (note >> pgaq_private.note_shift(field)) & pgaq_private.note_max(field)
$$;

create or replace function pgaq_private.make_note(
  first bigint, reach bigint, count int, singly boolean, gaps boolean
) returns bigint language sql immutable as $$
  select (gaps::int::bigint << pgaq_private.note_shift('gaps'))
    | (singly::int::bigint << pgaq_private.note_shift('singly'))
    | ((first & pgaq_private.note_max('first')) << pgaq_private.note_shift('first'))
    | (least(reach, pgaq_private.note_max('reach')) << pgaq_private.note_shift('reach'))
    | least(count, pgaq_private.note_max('count'))
$$;

create or replace function pgaq_private.note_count(note bigint)
returns int language sql immutable as $$
  select pgaq_private.note_field(note, 'count')::int
$$;

create or replace function pgaq_private.note_says(note bigint, flag text)
returns boolean language sql immutable as $$
  select pgaq_private.note_field(note, flag) = 1
$$;

create or replace function pgaq_private.note_with(note bigint, flag text)
returns bigint language sql immutable as $$
  select note | (1::bigint << pgaq_private.note_shift(flag))
$$;

-- How far past a note's first position this one lies, going round at the end of the 29 bits.
create or replace function pgaq_private.note_distance(note bigint, pos bigint)
returns bigint language sql immutable as $$
  select (pos - pgaq_private.note_field(note, 'first')) & pgaq_private.note_max('first')
$$;

-- The same if the position is within the note's reach, and else null.
create or replace function pgaq_private.note_offset(note bigint, pos bigint)
returns bigint language sql immutable as $$
  select case
    when note <> 0
      and pgaq_private.note_distance(note, pos) <= pgaq_private.note_field(note, 'reach')
    then pgaq_private.note_distance(note, pos)
  end
$$;

-- A note's first position in full: the one with those low bits that is nearest to the reader.
create or replace function pgaq_private.note_first(note bigint, unread int8multirange)
returns bigint language plpgsql immutable as $$
declare
  ahead constant bigint := lower(unread) + pgaq_private.note_max('first') / 2;
begin
  return case when note <> 0 then ahead - pgaq_private.note_distance(note, ahead) end;
end $$;

-- Those of a note's positions that are unread.
create or replace function pgaq_private.note_positions(note bigint, unread int8multirange)
returns int8multirange language plpgsql immutable as $$
declare
  first constant bigint := pgaq_private.note_first(note, unread);
begin
  if first is null then
    return '{}'::int8multirange;
  end if;
  return unread * pgaq_private.span(first, first + pgaq_private.note_field(note, 'reach'));
end $$;
