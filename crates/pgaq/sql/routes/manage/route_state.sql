create or replace function pgaq_private.route_state(r pgaq_private.routes, s pgaq_private.route_schedules) returns text
language sql as $$
  select case
    when r.divergence is not null then 'diverged'
    when r.paused or not coalesce(s.enabled, r.always_on) then 'disabled'
    when s.id is not null and (tstzrange(s.window_start, s.window_start + s.duration) @> clock_timestamp() and s.window_start is not null) is not true
      then 'waiting'
    when r.failures > 0 then 'failing'
    else 'running'
  end
$$;

-- Call after any change that may let a route run; see pgaq_private.housekeep_route.
create or replace function pgaq_private.arm_routes(q pgaq_private.queues) returns void
language sql as $$
  update pgaq_private.routes r set armed = true
  where r.queue_id = q.id and not r.armed and pgaq_private.route_state(r, pgaq_private.schedule_of(r)) <> 'disabled'
$$;

create or replace function pgaq_private.progress_of(r pgaq_private.routes) returns pgaq_private.route_progress
language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off as $$
begin
  return coalesce(
    (select p from pgaq_private.route_progress p where route_id = r.id order by batch desc limit 1),
    row(r.id, 0, r.key, 0, 0, 0, null)::pgaq_private.route_progress);
end $$;
