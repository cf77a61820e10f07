create or replace function pgaq.enable_route(
  queue text, to_queue text, link text default null, to_consumer text default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  r constant pgaq_private.routes := pgaq_private.route_to(q, to_queue, link, to_consumer);
  has_schedule constant boolean := (pgaq_private.schedule_of(r)).id is not null;
begin
  update pgaq_private.routes set paused = false, always_on = always_on or not has_schedule
  where id = r.id;
  perform pgaq_private.arm_routes(q);
end $$;

comment on function pgaq.enable_route is $doc$
Lets a route run: by its schedule if it has one, and otherwise always.

The parameters name the route as they did for `propagate`. It undoes `disable_route`, and starts a
route that was made with `enabled => false`.

It needs the `manage` right on `queue`, and raises `AQ103` if there is no such route.
$doc$;
