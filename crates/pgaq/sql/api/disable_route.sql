create or replace function pgaq.disable_route(
  queue text, to_queue text, link text default null, to_consumer text default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  r constant pgaq_private.routes := pgaq_private.route_to(q, to_queue, link, to_consumer);
begin
  update pgaq_private.routes set paused = true where id = r.id;
end $$;

comment on function pgaq.disable_route is $doc$
Stops a route, whatever its schedule, until `enable_route`.

The parameters name the route as they did for `propagate`. Its messages collect at the source. A
batch that is under way may still arrive.

It needs the `manage` right on `queue`, and raises `AQ103` if there is no such route.
$doc$;
