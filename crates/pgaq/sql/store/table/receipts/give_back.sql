-- Ends the attempts whose receipts still hold, and gives those receipts. `action` is 'retry',
-- 'snooze', or the cause of death with which to move the messages to the exception queue at once.
create or replace function pgaq_store.give_back(
  q pgaq_private.queues, the_lane int, receipts text[], error text, action text, delay interval
) returns text[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  valid record := pgaq_store.lock_by_receipt(the_lane, receipts);
begin
  if q.history > interval '0' and valid.tids is not null then
    perform pgaq_store.record_rows(
      q, the_lane, case action when 'snooze' then 'snoozed' else 'failed' end, valid.tids,
      valid.attempts, array_fill(pgaq_private.error_text(error), array[cardinality(valid.tids)]));
  end if;
  if error is not null then
    perform pgaq_private.note_failure(q.id, c.name, id, error)
    from pgaq_private.consumers_of(q) c, unnest(valid.ids) id where c.lane = the_lane;
  end if;

  perform pgaq_store.store_rows(q, the_lane, array(
    select row(v.tid, null, null, null, null,
      v.attempt - (action = 'snooze')::int,
      null, null, null,
      case
        when action = 'retry' then pgaq_private.cause_of_death(
          pgaq_private.attempts_allowed(q.max_attempts, d.own_max_attempts, d.died_in),
          v.attempt, null, false, null, null, clock)
        when action <> 'snooze' then action
      end,
      clock + coalesce(delay,
        case when action = 'retry' then pgaq_private.retry_delay(q, v.attempt, d.id) end),
      null)::pgaq_private.counted_row
    from unnest(valid.tids, valid.attempts) v (tid, attempt),
      lateral (
        select id, own_max_attempts, died_in from pgaq_store.deliveries
        where ctid = v.tid offset 0) d), clock);
  return valid.receipts;
end $$;
