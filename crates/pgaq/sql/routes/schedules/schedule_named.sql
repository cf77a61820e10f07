create or replace function pgaq_private.schedule_named(q pgaq_private.queues, link text, to_queue text, to_consumer text)
returns pgaq_private.route_schedules language plpgsql as $$
#variable_conflict use_variable
declare
  l constant pgaq_private.links := pgaq_private.link_named(link);
  s pgaq_private.route_schedules;
begin
  select * into s from pgaq_private.route_schedules w
  where w.queue_id = q.id and (w.link_id, w.to_queue, w.to_consumer) is not distinct from (l.id, to_queue, to_consumer) for no key update;
  if not found then
    raise exception 'queue "%" has no schedule for %', q.name, pgaq_private.scope_in_words(link, to_queue, to_consumer)
      using errcode = 'AQ107', hint = 'pgaq.propagation_schedules lists them, and pgaq.schedule_propagation makes one.';
  end if;
  return s;
end $$;

create or replace function pgaq_private.scope_in_words(link text, to_queue text, to_consumer text) returns text
language sql stable as $$
  select concat('consumer "' || to_consumer || '" of ', coalesce('queue "' || to_queue || '"', 'every queue'),
    coalesce(' behind link "' || link || '"', ' in this database'))
$$;

create or replace function pgaq_gate.propagation_schedules() returns table (
  queue text, link text, to_queue text, to_consumer text, enabled boolean, start_at timestamptz, duration interval,
  every interval, next_window text, latency interval, window_start timestamptz
) language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select q.name, l.name, s.to_queue, s.to_consumer, s.enabled, s.start_at, s.duration, s.every, s.next_window, s.latency, pgaq_private.window_start(s)
  from pgaq_private.route_schedules s join pgaq_private.queues q on q.id = s.queue_id left join pgaq_private.links l on l.id = s.link_id
  where pgaq_private.may(q.rights, 'any')
$$;
