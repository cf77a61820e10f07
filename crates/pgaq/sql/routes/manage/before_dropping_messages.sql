-- Called before a purge, a drop or an unsubscribe takes a consumer's messages away. A null
-- `consumer_id` means every consumer's.
--
-- A route's batch may be in doubt, and SQL cannot ask the destination. So the route notes that
-- recovery will not find that batch's rows, which it would otherwise take for a restore.
create or replace function pgaq_private.before_dropping_messages(
  q pgaq_private.queues, consumer_id int
) returns void language plpgsql as $$
declare
  route_ids constant int[] := array(
    select id from pgaq_private.routes
    where queue_id = q.id and id = coalesce(consumer_id, id)
    order by id);
begin
  -- 1. Wait for the batches under way, and for whoever is changing these consumers.
  perform pg_advisory_xact_lock(pgaq_private.lock_class('route'), id) from unnest(route_ids) id;
  perform from pgaq_private.consumers
  where queue_id = q.id and id = coalesce(consumer_id, id)
  for no key update;

  -- 2. An old snapshot would note the wrong batch. Each batch deletes the row of the one before, so
  -- locking that row raises 40001.
  if not pgaq_private.reads_committed() then
    perform from pgaq_private.route_progress where route_id = any(route_ids) for share;
  end if;

  -- 3. Leave the note, and drop the trails with their messages.
  update pgaq_private.routes r set purged_at_batch = (pgaq_private.progress_of(r)).batch
  where id = any(route_ids);
  delete from pgaq_private.trails where route_id = any(route_ids);
end $$;
