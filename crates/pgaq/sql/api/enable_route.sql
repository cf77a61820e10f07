create or replace function pgaq.enable_route(queue text, to_queue text, link text default null, to_consumer text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  r constant pgaq_private.routes := pgaq_private.route_to(q, to_queue, link, to_consumer);
begin
  update pgaq_private.routes set paused = false, always_on = always_on or (pgaq_private.schedule_of(r)).id is null where id = r.id;
  perform pgaq_private.arm_routes(q);
end $$;
comment on function pgaq.enable_route is 'Lets a route run: by its schedule if it has one, else always';
