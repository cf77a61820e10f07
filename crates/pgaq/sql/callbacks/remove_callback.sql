-- A callback is changed only by its registrar, or by a manager of its queue.
create or replace function pgaq_private.remove_callback(q pgaq_private.queues, consumer text, keep_own boolean) returns boolean
language plpgsql as $$
declare
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  cb pgaq_private.callbacks;
begin
  select * into cb from pgaq_private.callbacks where queue_id = q.id and consumer_id is not distinct from c.id for update;
  if cb.role <> pgaq_private.caller() then
    perform pgaq_private.open_queue(q.name, 'manage');
  elsif keep_own then
    return false;
  end if;
  delete from pgaq_private.callbacks where id = cb.id;
  delete from pgaq_private.callback_notices where ctid = any(array(
    select n.ctid from pgaq_private.callback_notices n where n.callback_id not in (select id from pgaq_private.callbacks) for update skip locked));
  return cb.id is not null;
end $$;
