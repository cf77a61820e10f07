-- Enables or disables a schedule, and says whether that changed it.
create or replace function pgaq_private.switch_schedule(
  queue text, link text, to_queue text, to_consumer text, enable boolean
) returns boolean language plpgsql as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  s constant pgaq_private.route_schedules :=
    pgaq_private.schedule_named(q, link, to_queue, to_consumer);
begin
  update pgaq_private.route_schedules set enabled = enable where id = s.id;
  perform pgaq_private.arm_routes(q);
  return s.enabled <> enable;
end $$;
