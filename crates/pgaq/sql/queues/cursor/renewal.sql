-- When a cursor is replaced. All of these are inlined.

-- A connection's cursor lasts 10 seconds. Then it starts again from the floor, as a safety net and
-- so that the floor is kept up without a daemon.
create or replace function pgaq_private.cursor_has_lapsed(started_at numeric, clock timestamptz)
returns boolean language sql stable as $$
  select (started_at > extract(epoch from clock) - 10) is not true
$$;

-- Whether the take that runs at `clock` has just started from the floor.
create or replace function pgaq_private.cursor_is_from_floor(started_at numeric, clock timestamptz)
returns boolean language sql stable as $$
  select started_at = extract(epoch from clock)
$$;

-- An old cursor stays true, and a renewal costs about as much as a take. So it is done only now
-- and then. `reached` is where the search for `wanted` messages ended, null for the lane's end.
create or replace function pgaq_private.cursor_needs_renewal(
  c pgaq_private.cursor, reached numeric, wanted int, clock timestamptz
) returns boolean language sql as $$
  select pgaq_private.cursor_is_from_floor(c.started_at, clock)
    -- It is 50 ms old, and its window has closed.
    or (c.trimmed_at > extract(epoch from clock) - 0.05) is not true
    -- About 300 messages, or 6 large batches, have left dead rows for each search to walk.
    or random() * 300 < least(wanted, 50)
    -- The search may just have passed a backlog of messages that wait for their turn.
    or (c.gated_from is not null and reached is null and not isempty(c.ranges))
$$;
