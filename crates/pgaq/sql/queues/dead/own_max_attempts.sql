-- A search for dead rows takes short cuts that depend on how many attempts a row may have. An index
-- on own_max_attempts would slow every enqueue, so a queue remembers the lowest number that its
-- messages have had. That is a row of a table with no unique index, so that no producer waits for
-- another.

create or replace function pgaq_private.note_own_max_attempts(q pgaq_private.queues, lowest int)
returns void language plpgsql as $$
begin
  insert into pgaq_private.attempt_bounds (queue_id, fewest)
  select q.id, lowest from pgaq_private.attempt_bounds b where b.queue_id = q.id
  having (min(b.fewest) <= lowest) is not true;
end $$;

-- No message of q is allowed fewer attempts than this.
create or replace function pgaq_private.fewest_attempts(q pgaq_private.queues)
returns int language plpgsql stable as $$
begin
  return least(
    q.max_attempts, (select min(fewest) from pgaq_private.attempt_bounds where queue_id = q.id));
end $$;
