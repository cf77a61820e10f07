create or replace function pgaq.unschedule_propagation(queue text, link text default null, to_queue text default null, to_consumer text default null)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  s constant pgaq_private.route_schedules := pgaq_private.schedule_named(q, link, to_queue, to_consumer);
begin
  delete from pgaq_private.route_schedules where id = s.id;
  perform pgaq_private.arm_routes(q);
end $$;
comment on function pgaq.unschedule_propagation is 'Removes a schedule; its routes are again always on, or off, as they were made';
