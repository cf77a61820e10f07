-- `action` is 'retry', 'snooze', or the reason to record for burying the messages at once.
create or replace function pgaq_store.give_back(
  q pgaq_private.queues, the_lane int, receipts text[], error text, action text, delay interval
) returns text[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  valid record := pgaq_store.lock_by_receipt(the_lane, receipts);
  sorted record;
begin
  perform pgaq_private.note_failure(q.id, c.name, id, error)
  from pgaq_private.consumers_of(q) c, unnest(valid.ids) id where c.lane = the_lane and error is not null;

  select array_agg(tid) filter (where cause is not null) as dead, array_agg(attempt) filter (where cause is not null) as dead_attempts,
    array_agg(cause) filter (where cause is not null) as causes,
    array_agg(tid) filter (where cause is null) as live, array_agg(attempt - (action = 'snooze')::int) filter (where cause is null) as failures,
    array_agg(clock + coalesce(delay, case action when 'retry' then pgaq_private.retry_delay(q, attempt) end)) filter (where cause is null) as dues
  into sorted
  from unnest(valid.tids, valid.attempts) v (tid, attempt), lateral (
    select case when action not in ('retry', 'snooze') then action when action = 'retry' and attempt >= q.max_attempts then 'max_attempts' end
  ) c (cause);

  if sorted.dead is not null then
    perform pgaq_store.move_to_exception_queue(sorted.dead, sorted.dead_attempts, sorted.causes, q, the_lane);
  end if;
  if sorted.live is not null then
    perform pgaq_store.rewrite(sorted.live, sorted.failures, sorted.dues, null), pgaq_private.wake(q.id);
  end if;
  return valid.receipts;
end $$;
