-- When a wait that starts now ends.
create or replace function pgaq_gate.deadline(queue text, wait interval) returns timestamptz
language plpgsql as $$
begin
  perform pgaq_gate.check_duration(queue, 'wait', wait);
  if wait > interval '0' and current_setting('transaction_isolation') not in ('read committed', 'read uncommitted') then
    raise exception 'queue "%": a wait needs READ COMMITTED, since this transaction can see no new message', queue
      using errcode = 'AQ018', hint = 'Leave out wait, and try again in a new transaction.';
  end if;
  return clock_timestamp() + coalesce(wait, '0');
end $$;

-- Sleeps before the next look, briefly at first. False once the deadline has passed.
create or replace function pgaq_gate.pause(started timestamptz, deadline timestamptz) returns boolean
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  if clock >= deadline then
    return false;
  end if;
  perform pg_sleep_for(least(deadline - clock, interval '100 ms', interval '2 ms' + (clock - started) / 10));
  return true;
end $$;
