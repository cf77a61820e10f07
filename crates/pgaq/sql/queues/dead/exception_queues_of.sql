-- Every queue in which a dead letter of q may lie.
create or replace function pgaq_private.exception_queues_of(q pgaq_private.queues) returns setof pgaq_private.queues
language sql stable as $$
  select * from pgaq_private.queues e
  where e.takes_dead and ((e.kind = 'exception' and e.table_id = q.table_id) or e.id = any(q.named_exception_queue_ids))
$$;

-- The lanes whose dead may be bound for this exception queue.
create or replace function pgaq_private.lanes_feeding(e pgaq_private.queues) returns table (q pgaq_private.queues, lane int, is_route boolean)
language sql stable as $$
  select s, c.lane, c.address is not null from pgaq_private.queues s, pgaq_private.consumers_of(s) c
  where s.kind = 'queue' and ((e.kind = 'exception' and s.table_id = e.table_id) or s.exception_queue_id = e.id)
$$;
