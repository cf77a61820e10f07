-- A cursor's window, if its next messages lie close together and none is gated.
create or replace function pgaq_private.window_of(c pgaq_private.cursor, earlier pgaq_private.window, reached numeric)
returns pgaq_private.window language plpgsql as $$
declare
  -- A connection that came long after its last window closed would miss a short one again.
  life constant float8 := 0.05 + least(0.1, greatest(0, 5 * (c.trimmed_at - earlier.until)));
  horizon bigint;
  recent int8multirange;
begin
  if c.gated_from is not null or (reached - lower(c.ranges) < 5000) is not true then
    return null;
  end if;
  -- A transaction that was open at the last window too may be a bulk load, so it is not probed.
  select max(lower(r)) into horizon from unnest(c.unseen) r;
  recent := c.unseen * int8multirange(int8range(least(earlier.horizon, horizon), null));
  return row(least(c.trimmed_at + life, c.due_from)::float8, lower(c.ranges), reached + 5000, lower(recent), horizon,
    '%:%:' || coalesce((select string_agg(x::text, ',') from unnest(c.unseen - recent) r, generate_series(lower(r), upper(r) - 1) x), '') || '%');
end $$;
