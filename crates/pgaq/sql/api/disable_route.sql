create or replace function pgaq.disable_route(queue text, to_queue text, link text default null, to_consumer text default null) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  r constant pgaq_private.routes := pgaq_private.route_to(pgaq_private.open_queue(queue, 'manage'), to_queue, link, to_consumer);
begin
  update pgaq_private.routes set paused = true where id = r.id;
end $$;
comment on function pgaq.disable_route is 'Stops a route, whatever its schedule; its messages wait at the source';
