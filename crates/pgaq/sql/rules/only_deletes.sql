-- Whether finishing a message of this queue is no more than deleting its row: none is retained, has
-- dependents, or is a dead letter.
create or replace function pgaq_private.only_deletes(q pgaq_private.queues)
returns boolean language sql immutable as $$
  select q.retention = interval '0' and not (q.has_dependents or q.takes_dead)
$$;
