-- Whether a message still waits for some consumer of its queue, or lies dead. Being stable, it
-- looks at both under one snapshot, and so cannot miss a message that moves between them.
create or replace function pgaq_private.is_unprocessed(queue_id int, message_id bigint) returns boolean
language plpgsql stable as $$
declare
  q pgaq_private.queues;
begin
  select * into q from pgaq_private.queues where id = queue_id;
  if not found then
    return false;
  end if;
  return exists (select from pgaq_private.consumers_of(q) c, pgaq_store.find(q, c.lane, array[message_id]) f)
    or exists (select from pgaq_private.exception_queues_of(q) e, pgaq_store.find(e, e.lane, array[message_id]) f where f.died_in = q.id);
end $$;
