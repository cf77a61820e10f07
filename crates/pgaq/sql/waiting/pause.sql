-- A function cannot receive notifications, so a call that waits looks again and again.

-- When a wait that starts now ends. It runs with the caller's rights, as do the loops that call it.
create or replace function pgaq_gate.deadline(queue text, wait interval)
returns timestamptz language plpgsql as $$
begin
  perform pgaq_gate.check_duration(queue, 'wait', wait);
  if wait > interval '0' and not pgaq_gate.reads_committed() then
    raise exception
      'queue "%": a wait needs READ COMMITTED, since this transaction can see no new message', queue
      using errcode = 'AQ018', hint = 'Leave out wait, and try again in a new transaction.';
  end if;
  return clock_timestamp() + coalesce(wait, '0');
end $$;

-- The rule, for functions that run with the caller's rights.
create or replace function pgaq_gate.reads_committed()
returns boolean language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.reads_committed()
$$;

-- Sleeps before the next look. It gives false, at once, when the deadline has passed.
create or replace function pgaq_gate.pause(started timestamptz, deadline timestamptz)
returns boolean language plpgsql as $$
declare
  -- The pause grows by a tenth of the time waited. So a busy queue is served at once, and an idle
  -- one is asked ten times a second.
  shortest constant interval := interval '2 ms';
  longest constant interval := interval '100 ms';
  clock constant timestamptz := clock_timestamp();
begin
  if clock >= deadline then
    return false;
  end if;
  perform pg_sleep_for(least(shortest + (clock - started) / 10, longest, deadline - clock));
  return true;
end $$;
