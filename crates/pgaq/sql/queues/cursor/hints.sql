-- What a cursor knows about gated rows and tenants. Start with store/table/cursor/open_cursor.sql.
--
-- The cursor's field `keys` is null, or an object that holds some of these hints:
--
--   awake     {key: id}. The rows of each key, up to that id, may lie outside the cursor's ranges.
--   sleeping  {key: [id, time]}. The same, but none of them can be delivered before that time.
--   wake_at   The first of those times. See sleeping_keys.sql.
--   gaps      Ids above `gated_from` that no gated row has. See store/table/cursor/find_gaps.sql.
--   blocked   Positions whose rows all wait for a parent. See known_blocked.sql.
--   tenants   {tenant: positions}. Its rows there may lie outside the cursor's ranges.
--   at_limit  {tenant: true}, within one take. See store/table/places/set_tenants_aside.sql.
--
-- The functions in this file are inlined.

-- A cursor that release 0.1.0 left in a connection, or in a floor, has bare keys there instead.
create or replace function pgaq_private.are_hints(hints jsonb)
returns boolean language sql immutable as $$
  select hints is null or hints @> '{"hints": true}'
$$;

-- The hints with one of them replaced, or removed if `value` is null.
create or replace function pgaq_private.with_hint(hints jsonb, name text, value jsonb)
returns jsonb language sql stable as $$
  select case
    when value is null then nullif(hints - name, '{"hints": true}')
    else coalesce(hints, '{"hints": true}') || jsonb_build_object(name, value)
  end
$$;

-- Whether rows that are due may lie outside the cursor's ranges: behind the head of their key, or
-- with a tenant that was at its limit.
create or replace function pgaq_private.sets_rows_aside(c pgaq_private.cursor)
returns boolean language sql immutable as $$
  select coalesce(c.keys ?| '{awake,wake_at,tenants}', false)
$$;

create or replace function pgaq_private.gaps_of(c pgaq_private.cursor)
returns int8multirange language sql stable as $$
  select coalesce((c.keys ->> 'gaps')::int8multirange, '{}')
$$;

-- The ids among which the lane's gated rows are to be sought.
create or replace function pgaq_private.gated_ids(c pgaq_private.cursor)
returns int8multirange language sql stable as $$
  select case
    when c.gated_from is null then '{}'
    else int8multirange(int8range(c.gated_from, pgaq_private.last_possible_id()))
      - pgaq_private.gaps_of(c)
  end
$$;

create or replace function pgaq_private.last_possible_id()
returns bigint language sql immutable as $$
  select 9223372036854775807
$$;
