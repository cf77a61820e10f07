-- The dead that still lie in a ring, in the form in which pgaq_store.inspect gives a queue's.
-- Nothing records when they died.
create or replace function pgaq_private.dead_in_ring(
  q pgaq_private.queues, max_rows int default null
) returns setof pgaq_private.inspection language sql as $$
  select s.message, 'dead', s.failures, null::int,
    row(q.name, s.consumer, 'max_attempts', s.failures, clock_timestamp(), null)::pgaq_private.death
  from pgaq_private.ring_dead_messages(q, max_rows) s
$$;
