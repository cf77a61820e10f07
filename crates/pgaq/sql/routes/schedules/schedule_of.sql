-- The narrowest schedule that covers a route, with a repeating window brought up to date; or a row
-- of nulls.
create or replace function pgaq_private.schedule_of(r pgaq_private.routes)
returns pgaq_private.route_schedules language plpgsql as $$
declare
  s pgaq_private.route_schedules;
begin
  select * into s from pgaq_private.route_schedules
  where queue_id = r.queue_id
    and coalesce(link_id, 0) = coalesce(r.link_id, 0)
    and (to_queue is null or to_queue = r.to_queue)
    and (to_consumer is null or to_consumer = r.to_consumer)
  order by to_consumer nulls last, to_queue nulls last
  limit 1;
  s.window_start := pgaq_private.window_start(s);
  return s;
end $$;
