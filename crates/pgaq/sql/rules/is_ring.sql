-- Only a function of pgaq or pgaq_gate asks this, and only once. What it calls serves one kind.
create or replace function pgaq_private.is_ring(q pgaq_private.queues)
returns boolean language sql immutable as $$
  select q.kind = 'ring'
$$;
