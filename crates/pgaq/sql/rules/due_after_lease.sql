-- When a leased message comes back if nobody answers for it. After its last attempt it does not
-- wait for a retry, but is dead at once.
create or replace function pgaq_private.due_after_lease(
  q pgaq_private.queues, attempt int, lease_end timestamptz, id bigint default null,
  attempts_allowed int default null
) returns timestamptz language sql stable as $$
  select lease_end + case
    when attempt < coalesce(attempts_allowed, q.max_attempts)
    then pgaq_private.retry_delay(q, attempt, coalesce(id, 0))
    else interval '0'
  end
$$;
