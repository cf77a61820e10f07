-- A callback with the names of its queue and consumer, if the caller registered it. All are null if
-- it is gone, or is another role's.
create or replace function pgaq_private.own_callback(
  callback_id int, out callback pgaq_private.callbacks, out queue text, out consumer text
) language plpgsql as $$
begin
  select * into callback from pgaq_private.callbacks
  where id = callback_id and pgaq_private.is_caller(role);
  queue := (select name from pgaq_private.queues where id = callback.queue_id);
  consumer := (select name from pgaq_private.consumers where id = callback.consumer_id);

  -- Under an old snapshot, a lock raises 40001 if the callback has been changed or removed since.
  -- It is given up at once, as a running procedure may unregister itself on another connection.
  if not pgaq_private.reads_committed() then
    begin
      perform from pgaq_private.callbacks where id = callback.id for share;
      raise sqlstate 'AQ299';
    exception when sqlstate 'AQ299' then
      null;
    end;
  end if;
end $$;
