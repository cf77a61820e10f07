-- The simple way to pass the messages that wait for a parent is to ask about each of them at every
-- dequeue. That costs a lookup for every one of their parents, finished or not.
--
-- So a cursor remembers the answer, in its hint `blocked`: "every available row at these positions
-- is blocked for as long as all of these parents are unprocessed". A search that gets that far
-- checks the parents, and skips the positions. The rows stay in the cursor's ranges, so it is
-- always safe to forget such a claim, or a part of its positions.
--
-- One parent that finishes voids a whole claim. So there are two, and the coming and going of small
-- graphs does not void the one that was costly to make:
--
--   heavy   rows that share a parent with many others, have many parents, or have lost one
--   light   the rest
--
-- Each is {"positions": ranges, "parents": {queue id: [message id, ...]}}. Parents that need
-- only be finished are listed under "queue id, finished".

create or replace function pgaq_private.claimed_parents_name(queue_id int, until_finished boolean)
returns text language sql immutable as $$
  select queue_id::text || case when until_finished then ', finished' else '' end
$$;

-- The positions that the cursor claims to be blocked, unchecked. It is inlined.
create or replace function pgaq_private.known_blocked(c pgaq_private.cursor)
returns nummultirange language sql stable as $$
  select coalesce((c.keys #>> '{blocked,heavy,positions}')::nummultirange, '{}')
    + coalesce((c.keys #>> '{blocked,light,positions}')::nummultirange, '{}')
$$;

-- The cursor without the claims of which a parent has finished.
create or replace function pgaq_private.check_known_blocked(c pgaq_private.cursor)
returns pgaq_private.cursor language plpgsql stable as $$
begin
  c.keys := pgaq_private.with_hint(c.keys, 'blocked', (
    select jsonb_object_agg(claim.key, claim.value) from jsonb_each(c.keys -> 'blocked') claim
    where not exists (
      select from jsonb_each(claim.value -> 'parents') parents (name, ids)
      where jsonb_array_length(ids) > cardinality(pgaq_private.awaited_among(
        split_part(name, ',', 1)::int, array(select jsonb_array_elements(ids)::bigint),
        until_finished => name like '%, finished')))));
  return c;
end $$;

-- The cursor with no claim to the positions at which rows have arrived.
create or replace function pgaq_private.forget_blocked_at(
  c pgaq_private.cursor, arrivals nummultirange
) returns pgaq_private.cursor language plpgsql stable as $$
begin
  c.keys := pgaq_private.with_hint(c.keys, 'blocked', (
    select jsonb_object_agg(key, value || jsonb_build_object('positions', remaining))
    from jsonb_each(c.keys -> 'blocked'),
      pgaq_private.widest_ranges((value ->> 'positions')::nummultirange - arrivals) remaining
    where not isempty(remaining)));
  return c;
end $$;
