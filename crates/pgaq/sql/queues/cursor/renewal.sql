-- How a cursor ages. All of these are inlined.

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

-- Whether a connection's saved cursor must give way to the floor. Only the floor knows which of the
-- sleeping keys are to wake. And a saved cursor that passes for a floor's can only be a forgery.
create or replace function pgaq_private.cursor_must_restart(
  c pgaq_private.cursor, clock timestamptz
) returns boolean language sql stable as $$
  select pgaq_private.cursor_has_lapsed(c.started_at, clock)
    or pgaq_private.has_keys_to_wake(c, clock)
    or pgaq_private.cursor_is_from_floor(c.started_at, clock)
$$;

-- The latest due time of the rows that a cursor must keep in its ranges. After the clock is set
-- back, a row can be neither due nor left to the probe of due times.
create or replace function pgaq_private.due_horizon(c pgaq_private.cursor, clock timestamptz)
returns timestamptz language sql stable as $$
  select greatest(
    clock, coalesce(to_timestamp(c.due_from) - interval '1 microsecond', 'infinity'))
$$;

-- Whether a cursor was last trimmed 50 ms ago, when its window closes, or asks for a trim.
create or replace function pgaq_private.cursor_is_stale(c pgaq_private.cursor, clock timestamptz)
returns boolean language sql stable as $$
  select (c.trimmed_at > extract(epoch from clock) - 0.05) is not true
$$;

-- An old cursor stays true, and a renewal costs about as much as a take. So it is done only now
-- and then. `reached` is where the search for `wanted` messages ended, null for the lane's end.
create or replace function pgaq_private.cursor_needs_renewal(
  c pgaq_private.cursor, reached numeric, wanted int, clock timestamptz
) returns boolean language sql as $$
  select pgaq_private.cursor_is_from_floor(c.started_at, clock)
    or pgaq_private.cursor_is_stale(c, clock)
    -- About 300 messages, or 6 large batches, have left dead rows for each search to walk.
    or random() * 300 < least(wanted, 50)
    -- The search may just have passed a backlog of messages that wait for their turn.
    or (c.gated_from is not null and reached is null
      and not c.ranges <@ pgaq_private.known_blocked(c))
$$;
