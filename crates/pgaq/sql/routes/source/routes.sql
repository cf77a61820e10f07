-- What a daemon needs to know of the routes that the caller manages. `channel` is where producers
-- notify an idle route.
create or replace function pgaq_gate.routes() returns table (
  key uuid, queue text, name text, link text, url text, to_queue text, to_consumer text,
  state text, latency interval, channel text
) language sql security definer set search_path = pg_catalog, pg_temp as $$
  select r.key, q.name, c.name, l.name, l.url, r.to_queue, r.to_consumer,
    pgaq_private.route_state(r, s), coalesce(s.latency, '0'), 'pgaq_' || q.id
  from pgaq_private.routes r
    join pgaq_private.consumers c on c.id = r.id
    join pgaq_private.queues q on q.id = r.queue_id
    left join pgaq_private.links l on l.id = r.link_id,
    pgaq_private.schedule_of(r) s
  where pgaq_private.may(q.rights, 'manage')
$$;
