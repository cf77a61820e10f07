create or replace function pgaq.drop_route(queue text, to_queue text, link text default null, to_consumer text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  r constant pgaq_private.routes := pgaq_private.route_to(q, to_queue, link, to_consumer);
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('route'), r.id);
  perform pgaq_private.remove_consumer(q, c) from pgaq_private.consumers c where c.id = r.id;
end $$;
comment on function pgaq.drop_route is 'Removes a route and what was pending for it';
