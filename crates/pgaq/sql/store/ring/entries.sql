-- A row of a ring's table is an entry. These take its columns one by one, so that they are inlined.

-- An entry as a reader gets it.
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
