-- The state of a route under its schedule `s`, which is a row of nulls if it has none. A daemon
-- serves a route that is 'running' or 'failing'.
create or replace function pgaq_private.route_state(
  r pgaq_private.routes, s pgaq_private.route_schedules
) returns text language sql as $$
  select case
    when r.divergence is not null then 'diverged'
    when r.paused or not coalesce(s.enabled, r.always_on) then 'disabled'
    when s.id is not null and not pgaq_private.is_window_open(s) then 'waiting'
    when r.failures > 0 then 'failing'
    else 'running'
  end
$$;

-- A window without a start is past the last one. A window without a duration never closes.
create or replace function pgaq_private.is_window_open(s pgaq_private.route_schedules)
returns boolean language sql as $$
  select s.window_start is not null
    and tstzrange(s.window_start, s.window_start + s.duration) @> clock_timestamp()
$$;
