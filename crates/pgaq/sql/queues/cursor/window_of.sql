-- A cursor's window, or null if it has none. A window is a cursor cut down to what the single
-- statement of pgaq_store.take_next can check; its fields are described with its type.
--
-- `earlier` is the connection's previous window, and `reached` the position of the latest take.
create or replace function pgaq_private.window_of(
  c pgaq_private.cursor, earlier pgaq_private.window, reached numeric
) returns pgaq_private.window language plpgsql as $$
declare
  -- A window spans this many positions on each side of `reached`, which bounds the dead rows that
  -- its scan can meet.
  reach constant int := 5000;
  -- In a fair lane it spans that many turns ahead. A turn can hold many rows, and those behind are
  -- nearly all dead, so there it spans fewer.
  turns_behind constant int := 32;
  has_turns constant boolean := pgaq_private.has_turn(reached);
  -- It lasts from 50 to 150 ms. A connection that came long after its last window closed would
  -- miss a short one again, and so gets five times its delay on top.
  life constant float8 := 0.05 + least(0.1, greatest(0, 5 * (c.trimmed_at - earlier.until)));
  horizon bigint;
  recent int8multirange;
  long_running text;
begin
  if c.gated_from is not null or c.keys - '{hints,tenants}'::text[] <> '{}'
    or (pgaq_private.distance(lower(c.ranges), reached)
      < case when has_turns then turns_behind else reach end) is not true
  then
    return null;
  end if;

  -- The window probes for the rows of recent transactions. One that was open at the last window
  -- too may be a bulk load, so it is not probed: the window closes when it ends.
  select max(lower(r)) into horizon from unnest(c.unseen) r;
  recent := c.unseen * int8multirange(int8range(least(earlier.horizon, horizon), null));
  select string_agg(txid::text, ',') into long_running
  from unnest(c.unseen - recent) r, generate_series(lower(r), upper(r) - 1) txid;

  return row(
    least(c.trimmed_at + life, c.due_from)::float8,
    lower(c.ranges),
    pgaq_private.position_after(reached, reach),
    lower(recent),
    horizon,
    case when c.keys ? 'tenants' then pgaq_private.sign_of_tenants() else '' end
      || '%:%:' || coalesce(long_running, '') || '%');  -- A snapshot reads xmin:xmax:running.
end $$;

-- The window of a lane's floor, or null if that has none which is open. It lasts as long as a
-- cursor does. Then a take goes the long way, and so raises the floor.
create or replace function pgaq_private.window_of_floor(lane int, clock timestamptz)
returns pgaq_private.window language plpgsql as $$
declare
  -- To check a window is to read every row that has been written since, committed or not.
  max_enqueued constant int := 5000;
  floor constant pgaq_private.cursor := pgaq_private.floor_of(lane, max_enqueued);
  w pgaq_private.window;
begin
  if pgaq_private.cursor_has_lapsed(floor.trimmed_at, clock) then
    return null;
  end if;
  w := pgaq_private.window_of(floor, null, lower(floor.ranges));
  w.until := coalesce(floor.due_from::float8, 'infinity');
  return case when pg_current_snapshot()::text like w.still_running then w end;
end $$;
