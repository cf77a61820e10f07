-- The id of the queue where a message of q goes when it dies. That is the exception queue of q's
-- table that the message has `named`, if there is one; else q's own; else that of q's table.
create or replace function pgaq_private.exception_queue_for(q pgaq_private.queues, named text)
returns int language plpgsql stable as $$
begin
  return coalesce(
    (select id from pgaq_private.queues
     where name = named and kind = 'exception' and table_id = q.table_id),
    q.exception_queue_id,
    (select exception_queue_id from pgaq_private.queue_tables where id = q.table_id));
end $$;
