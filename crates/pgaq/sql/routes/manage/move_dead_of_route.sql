-- Moves the dead among the `suspects` of a locked route's lane to their exception queue, without
-- their trails. Says how many it moved. No batch may be in doubt.
create or replace function pgaq_private.move_dead_of_route(
  q pgaq_private.queues, route int, lane int, suspects nummultirange
) returns bigint language plpgsql as $$
declare
  dead constant bigint[] := array(
    select (i.message).id from pgaq_store.inspect(q, lane, suspects, '{dead}', null) i);
begin
  delete from pgaq_private.trails where route_id = route and message_id = any(dead);
  return pgaq_store.store_failures(q, lane, suspects, only_dead => true);
end $$;
