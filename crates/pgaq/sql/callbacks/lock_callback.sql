-- Locks a consumer's callback in order to change it; all null if it has none. A callback is changed
-- only by its registrar, or by a manager of its queue.
create or replace function pgaq_private.lock_callback(
  q pgaq_private.queues, c pgaq_private.consumers
) returns pgaq_private.callbacks language plpgsql as $$
declare
  cb pgaq_private.callbacks;
begin
  select * into cb from pgaq_private.callbacks
  where queue_id = q.id and consumer_id is not distinct from c.id
  for update;
  if not pgaq_private.is_caller(cb.role) then
    perform pgaq_private.open_queue(q.name, 'manage');
  end if;
  return cb;
end $$;
