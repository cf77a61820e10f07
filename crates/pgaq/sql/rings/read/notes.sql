-- A note on a reader's attempts is one number, so that a sequence can hold it. From the top:
--   gaps     1 bit    the batch passed over positions that held no committed message
--   singly   1 bit    the batch has failed, and is being read again one message at a time
--   pos     29 bits   the low bits of its first position
--   reach   16 bits   how far beyond that it went
--   count   16 bits   the attempts on the first message
create or replace function pgaq_private.ring_note(pos bigint, reach bigint, count int, singly boolean, gaps boolean) returns bigint
language sql immutable as $$
  select (gaps::int::bigint << 62) | (singly::int::bigint << 61) | ((pos & 536870911) << 32) | (least(reach, 65535) << 16) | least(count, 65535)
$$;

create or replace function pgaq_private.ring_note_gaps(note bigint) returns boolean
language sql immutable as $$ select (note >> 62) & 1 = 1 $$;

create or replace function pgaq_private.ring_note_singly(note bigint) returns boolean
language sql immutable as $$ select (note >> 61) & 1 = 1 $$;

create or replace function pgaq_private.ring_note_reach(note bigint) returns bigint
language sql immutable as $$ select (note >> 16) & 65535 $$;

create or replace function pgaq_private.ring_note_count(note bigint) returns int
language sql immutable as $$ select (note & 65535)::int $$;

-- How far past a note's position this one lies, if within its reach.
create or replace function pgaq_private.ring_offset(note bigint, pos bigint) returns bigint
language sql immutable as $$
  select case when note <> 0 and (pos - (note >> 32)) & 536870911 <= pgaq_private.ring_note_reach(note) then (pos - (note >> 32)) & 536870911 end
$$;
