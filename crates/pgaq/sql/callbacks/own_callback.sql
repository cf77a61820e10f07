-- A callback with its queue and consumer, if the caller registered it. All null if it is gone.
create or replace function pgaq_private.own_callback(callback int, out cb pgaq_private.callbacks, out queue text, out consumer text)
language plpgsql stable as $$
begin
  select * into cb from pgaq_private.callbacks where id = callback and role = pgaq_private.caller();
  queue := (select name from pgaq_private.queues where id = cb.queue_id);
  consumer := (select name from pgaq_private.consumers where id = cb.consumer_id);
end $$;
