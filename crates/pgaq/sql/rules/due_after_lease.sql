-- When a leased message comes back if nobody answers for it. After its last attempt it does not
-- wait for a retry, but is dead at once.
create or replace function pgaq_private.due_after_lease(
  q pgaq_private.queues, attempt int, lease_end timestamptz
) returns timestamptz language sql stable as $$
  select lease_end + case
    when attempt < q.max_attempts then pgaq_private.retry_delay(q, attempt)
    else interval '0'
  end
$$;
