-- Counts the retained messages that a route sent in the batches after `since` and up to `until`.
-- With `replay` it also puts them back in the route's lane, as retain_for_replay left them.
create or replace function pgaq_store.replay_lane(
  q pgaq_private.queues, the_lane int, since bigint, until bigint, replay boolean
) returns bigint language plpgsql as $$
declare
  tids constant tid[] := array(
    select ctid from pgaq_store.deliveries
    where lane = -the_lane and delivery > since and delivery <= until
    for update skip locked);
  route constant int := (
    select id from pgaq_private.consumers where queue_id = q.id and lane = the_lane);
begin
  if replay then
    with retained as (delete from pgaq_store.deliveries where ctid = any(tids) returning *)
    insert into pgaq_store.deliveries (
      lane, track, id, delivery, enqueued_at, priority, gated, shared, pos,
      payload, bytes, headers, correlation, key, due,
      expires_at, original_id, original_queue, exception_queue, tenant, own_max_attempts)
    select the_lane, the_lane, id, nextval('pgaq_private.rewrites'), enqueued_at, priority,
      key is not null, shared, pos, payload, bytes, headers, correlation, key,
      (select e.due from pgaq_private.sent_early e
       where e.route_id = route and e.message_id = retained.id),
      expires_at, original_id, original_queue, exception_queue, tenant, own_max_attempts
    from retained;
  end if;
  return cardinality(tids);
end $$;
