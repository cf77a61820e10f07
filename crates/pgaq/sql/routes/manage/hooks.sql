-- Called before a purge, a drop or an unsubscribe takes a consumer's messages away; null means every consumer's.
--
-- A batch may be in doubt, and SQL cannot ask the destination. So the route notes that recovery
-- will not find that batch's rows.
create or replace function pgaq_private.before_dropping_messages(q pgaq_private.queues, consumer_id int) returns void
language plpgsql as $$
declare
  route_ids constant int[] := array(select id from pgaq_private.routes where queue_id = q.id and id = coalesce(consumer_id, id) order by id);
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('route'), id) from unnest(route_ids) id;
  perform from pgaq_private.consumers where queue_id = q.id and id = coalesce(consumer_id, id) for no key update;
  update pgaq_private.routes r set purged_at_batch = (pgaq_private.progress_of(r)).batch where id = any(route_ids);
  delete from pgaq_private.trails where route_id = any(route_ids);
end $$;

-- Moves a route's expired messages, if none of them can have been delivered already. Otherwise
-- the daemon does it, once the destination has said what it holds.
create or replace function pgaq_private.housekeep_route(q pgaq_private.queues, lane int, live nummultirange) returns bigint
language plpgsql as $$
declare
  route constant int := (select c.id from pgaq_private.consumers c where c.queue_id = q.id and c.lane = housekeep_route.lane);
  suspects nummultirange;
begin
  if not exists (select from pgaq_private.routes where id = route and (link_id is null or not armed)) then
    return 0;
  end if;
  suspects := pgaq_store.likely_failures(q, lane, live);
  if isempty(suspects) or not pg_try_advisory_xact_lock(pgaq_private.lock_class('route'), route) then
    return 0;
  end if;
  -- Asked again, now that no batch can begin.
  return coalesce((
    select pgaq_private.bury_dead(q, route, lane, suspects) from pgaq_private.routes where id = route and (link_id is null or not armed)), 0);
end $$;

create or replace function pgaq_private.bury_dead(q pgaq_private.queues, route int, lane int, suspects nummultirange) returns bigint
language plpgsql as $$
begin
  delete from pgaq_private.trails
  where route_id = route and message_id = any(array(select (i.message).id from pgaq_store.inspect(q, lane, suspects, '{dead}', null) i));
  return pgaq_store.store_failures(q, lane, suspects, only_dead => true);
end $$;
