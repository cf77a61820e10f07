-- A route is *armed* once it has been allowed to run: from then on a batch may be in doubt, which
-- pgaq_private.housekeep_route must know. Call this after any change that may let a route run.
create or replace function pgaq_private.arm_routes(q pgaq_private.queues)
returns void language sql as $$
  update pgaq_private.routes r set armed = true
  where r.queue_id = q.id and not r.armed
    and pgaq_private.route_state(r, pgaq_private.schedule_of(r)) <> 'disabled'
$$;
