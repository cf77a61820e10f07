create or replace function pgaq.unschedule_propagation(
  queue text, link text default null, to_queue text default null, to_consumer text default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  s constant pgaq_private.route_schedules :=
    pgaq_private.schedule_named(q, link, to_queue, to_consumer);
begin
  delete from pgaq_private.route_schedules where id = s.id;
  -- Dropping a disabled schedule may let a route run.
  perform pgaq_private.arm_routes(q);
end $$;

comment on function pgaq.unschedule_propagation is $doc$
Removes a propagation schedule.

The parameters name the schedule as they did for `schedule_propagation`. Its routes follow a wider
schedule if there is one, and otherwise are always on, or off, as they were before it.

It needs the `manage` right on `queue`, and raises `AQ107` if there is no such schedule.
$doc$;
