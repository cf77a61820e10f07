-- The latest error that was recorded for one consumer's attempts at a message, or null.
create or replace function pgaq_private.last_error(queue_id int, consumer text, id bigint)
returns text language plpgsql stable as $$
begin
  return (
    select f.error from pgaq_private.failures f
    where f.message_id = id
      and f.queue_id = last_error.queue_id
      and f.consumer is not distinct from last_error.consumer
    order by f.failed_at desc limit 1);
end $$;
