-- When a leased message comes back if nobody answers for it. After its last attempt it does not
-- wait for a retry, but is dead at once.
create or replace function pgaq_private.due_after_lease(
  q pgaq_private.queues, attempt int, lease_end timestamptz, id bigint, own_max_attempts int,
  died_in int
) returns timestamptz language sql stable as $$
  select lease_end + case
    when attempt < pgaq_private.attempts_allowed(q.max_attempts, own_max_attempts, died_in)
    then pgaq_private.retry_delay(q, attempt, id)
    else interval '0'
  end
$$;
