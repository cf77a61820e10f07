-- Whether a lane belongs to a route: a consumer with an address, whose messages the daemon sends.
create or replace function pgaq_private.is_route(q pgaq_private.queues, lane int) returns boolean
language plpgsql stable as $$
begin
  return q.multiple_consumers and exists (
    select from pgaq_private.consumers c
    where c.queue_id = q.id and c.lane = is_route.lane and c.address is not null);
end $$;
