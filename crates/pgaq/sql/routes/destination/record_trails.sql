-- A *trail* lists the queues that have forwarded a message, each by its routes' `origin`. It is how
-- a loop is noticed. This stores the trails of messages that have just arrived from `last_origin`,
-- for each route that will take them further.
create or replace function pgaq_gate.record_trails(
  queue text, ids bigint[], trails text[], last_origin uuid
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  if pgaq_private.is_ring(q) then
    -- Every reader of a ring passes every message.
    insert into pgaq_private.trails (route_id, message_id, origins)
    select c.id, m.id, m.trail::uuid[] || last_origin
    from pgaq_private.consumers c, unnest(ids, trails) m (id, trail)
    where c.queue_id = q.id and c.address is not null
    on conflict do nothing;
  else
    -- In a queue, a rule or a list of recipients may have kept a message from a route.
    insert into pgaq_private.trails (route_id, message_id, origins)
    select c.id, m.id, m.trail::uuid[] || last_origin
    from pgaq_private.consumers c,
      pgaq_store.find(q, c.lane, ids) waiting
      join unnest(ids, trails) m (id, trail) on m.id = waiting.id
    where c.queue_id = q.id and c.address is not null
    on conflict do nothing;
  end if;
end $$;
