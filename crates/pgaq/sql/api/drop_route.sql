create or replace function pgaq.drop_route(
  queue text, to_queue text, link text default null, to_consumer text default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  r constant pgaq_private.routes := pgaq_private.route_to(q, to_queue, link, to_consumer);
  c pgaq_private.consumers;
begin
  -- The consumer is read after the wait, in which someone may have purged or dropped the route.
  perform pg_advisory_xact_lock(pgaq_private.lock_class('route'), r.id);
  select * into c from pgaq_private.consumers where id = r.id;
  if found then
    perform pgaq_private.remove_consumer(q, c);
  end if;
end $$;

comment on function pgaq.drop_route is $doc$
Removes a route, and the messages that were waiting for it.

The parameters name the route as they did for `propagate`. It waits for a batch that is under way.

It needs the `manage` right on `queue`, and raises `AQ103` if there is no such route.
$doc$;
