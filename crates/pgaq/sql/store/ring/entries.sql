-- A row of a ring's table is an entry. It holds one message, or is a *pack* of messages that were
-- written together: most of what a write costs is the row and its index entry. A pack lies under
-- its last position, so a search for any of its positions meets it first.
--
-- These functions take an entry's columns one by one, so that they are inlined.

-- The most messages in a pack. To read one of them is to fetch them all. Stored rings depend on it.
create or replace function pgaq_private.largest_pack() returns int language sql immutable as $$
  select 128
$$;

-- Whether an entry holds any position of a run, in a form that the index can serve.
create or replace function pgaq_private.ring_entry_overlaps(pos bigint, earlier int, run int8range)
returns boolean language sql immutable as $$
  select pos >= lower(run) and pos < upper(run) + pgaq_private.largest_pack()
    and pos - coalesce(earlier, 0) < upper(run)
$$;

-- What differs among an entry's messages, in the order of their positions.
create or replace function pgaq_private.unpack_ring_entry(
  last_pos bigint, earlier int, one_id bigint, ids bigint[], one_payload jsonb, payloads jsonb[],
  one_original_id bigint, original_ids bigint[]
) returns table (pos bigint, id bigint, payload jsonb, original_id bigint)
language sql immutable as $$
  select p.pos, coalesce(p.id, one_id), coalesce(p.payload, one_payload),
    coalesce(p.original_id, one_original_id)
  from (
    select generate_series(last_pos - coalesce(earlier, 0), last_pos),
      unnest(ids), unnest(payloads), unnest(original_ids)) p (pos, id, payload, original_id)
$$;

-- A message as a reader gets it.
create or replace function pgaq_private.ring_message(
  pos bigint, id bigint, enqueued_at timestamptz, payload jsonb, bytes bytea, headers jsonb,
  correlation text, original_id bigint, original_queue text
) returns pgaq.message language sql stable as $$
  select row(
    id, payload, 1 /* attempt */, 0 /* priority */, correlation, headers, enqueued_at, original_id,
    original_queue, null /* key */, bytes, null, null, null, null, pos::text /* receipt */
  )::pgaq.message
$$;

-- Whether an entry is for the reader in `lane`, and has the id and correlation asked for, if any.
-- An entry is for every reader unless it was redriven.
create or replace function pgaq_private.ring_entry_matches(
  only_for int, id bigint, correlation text, lane int, only_id bigint, pattern text
) returns boolean language sql immutable as $$
  select (only_for is null or only_for = lane)
    and (only_id is null or id = only_id)
    and (pattern is null or correlation like pattern)
$$;

-- The entry of one message, and the entry of several.
create or replace function pgaq_private.single_ring_entry(
  pos bigint, id bigint, enqueued_at timestamptz, payload jsonb, bytes bytea, headers jsonb,
  correlation text, original_id bigint, original_queue text, only_for int default null
) returns pgaq_private.ring_entry language sql immutable as $$
  select row(pos, id, enqueued_at, payload, bytes, headers, correlation, original_id,
    original_queue, only_for, null, null, null, null)::pgaq_private.ring_entry
$$;

create or replace function pgaq_private.ring_pack(
  last_pos bigint, earlier int, ids bigint[], payloads jsonb[], headers jsonb, correlation text,
  original_ids bigint[], original_queue text
) returns pgaq_private.ring_entry language sql as $$
  select row(last_pos, null, clock_timestamp(), null, null, headers, correlation, null,
    original_queue, null, earlier, ids, payloads, original_ids)::pgaq_private.ring_entry
$$;
