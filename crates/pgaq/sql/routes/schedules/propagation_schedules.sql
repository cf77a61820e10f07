-- The rows of the view pgaq.propagation_schedules.
create or replace function pgaq_gate.propagation_schedules() returns table (
  queue text, link text, to_queue text, to_consumer text, enabled boolean, start_at timestamptz,
  duration interval, every interval, next_window text, latency interval, window_start timestamptz
) language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select q.name, l.name, s.to_queue, s.to_consumer, s.enabled, s.start_at,
    s.duration, s.every, s.next_window, s.latency, pgaq_private.window_start(s)
  from pgaq_private.route_schedules s
    join pgaq_private.queues q on q.id = s.queue_id
    left join pgaq_private.links l on l.id = s.link_id
  where pgaq_private.may(q.rights, 'any')
$$;
