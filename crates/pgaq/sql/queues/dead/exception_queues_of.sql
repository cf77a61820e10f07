-- Every queue in which a dead letter of q may lie: the exception queues of its table, any of which
-- a message can name, and those that q itself names or once named.
create or replace function pgaq_private.exception_queues_of(q pgaq_private.queues)
returns setof pgaq_private.queues language sql stable as $$
  select * from pgaq_private.queues e
  where e.takes_dead
    and ((e.kind = 'exception' and e.table_id = q.table_id)
      or e.id = any(q.named_exception_queue_ids))
$$;
