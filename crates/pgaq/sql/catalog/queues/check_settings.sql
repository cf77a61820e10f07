-- Refuses settings that q cannot have.
create or replace function pgaq_private.check_settings(q pgaq_private.queues)
returns void language plpgsql stable as $$
begin
  -- 1. Each value alone.
  if q.retry_backoff not between 1 and 1000 then
    raise exception 'queue "%": retry_backoff is %', q.name, q.retry_backoff
      using errcode = 'AQ006', hint = 'It multiplies the delay after each failure: give 1 to 1000.';
  elsif q.retry_jitter not between 0 and 1 then
    raise exception 'queue "%": retry_jitter is %', q.name, q.retry_jitter
      using errcode = 'AQ006', hint = 'It is a share of the retry delay: give 0 to 1.';
  elsif q.hold_limit > interval '24 days' then  -- PostgreSQL's timeouts are milliseconds in an int
    raise exception 'queue "%": hold_limit is past the limit of 24 days', q.name
      using errcode = 'AQ007', hint = 'Leave it out for none.';
  end if;
  perform
    pgaq_private.check_count(q.name, 'max_attempts', q.max_attempts),
    pgaq_private.check_count(q.name, 'rate_limit', q.rate_limit),
    pgaq_private.check_count(q.name, 'max_running', q.max_running),
    pgaq_private.check_count(q.name, 'max_running_per_tenant', q.max_running_per_tenant),
    pgaq_gate.check_duration(q.name, 'retry_delay', q.retry_delay),
    pgaq_gate.check_duration(q.name, 'max_retry_delay', q.max_retry_delay),
    pgaq_gate.check_duration(q.name, 'retention', q.retention),
    pgaq_gate.check_duration(q.name, 'history', q.history),
    pgaq_gate.check_duration(q.name, 'hold_limit', q.hold_limit, may_be_zero => false),
    pgaq_gate.check_duration(q.name, 'dedup_window', q.dedup_window, may_be_zero => false),
    pgaq_gate.check_duration(q.name, 'rate_period', q.rate_period, may_be_zero => false);

  -- 2. What does not go together.
  if q.grouped and pgaq_private.flow_setting_of(q) is not null then
    raise exception 'queue "%" is grouped, so it cannot have %',
      q.name, pgaq_private.flow_setting_of(q)
      using errcode = 'AQ016', hint = 'A group is delivered whole. Use an ungrouped queue.';
  elsif q.kind = 'exception' and q.fair then
    raise exception 'exception queue "%" cannot be fair', q.name
      using errcode = 'AQ016', hint = 'Dead letters keep the order that they had in their queue.';
  end if;
end $$;

create or replace function pgaq_private.check_ring_settings(q pgaq_private.queues)
returns void language plpgsql as $$
declare
  unfit constant text := case
    when q.retention > interval '0' then 'retention'
    when q.retry_delay > interval '0' then 'retry_delay'
    when q.retry_jitter > 0 then 'retry_jitter'
    when q.history > interval '0' then 'history'
    else pgaq_private.flow_setting_of(q)
  end;
begin
  if unfit is not null then
    perform pgaq_private.refuse_on_ring(q.name, unfit);
  end if;
end $$;

-- The name of a setting for flow control that q has, or null.
create or replace function pgaq_private.flow_setting_of(q pgaq_private.queues)
returns text language sql immutable as $$
  select case
    when q.rate_limit is not null then 'rate_limit'
    when q.max_running is not null then 'max_running'
    when q.max_running_per_tenant is not null then 'max_running_per_tenant'
    when q.fair then 'fair'
  end
$$;
