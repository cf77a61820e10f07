-- It runs with the caller's rights, since `next_window` is the caller's SQL and is parsed here.
create or replace function pgaq.alter_propagation_schedule(
  queue text, link text default null, to_queue text default null, to_consumer text default null,
  start_at timestamptz default null, duration interval default null, every interval default null,
  next_window text default null, latency interval default '0'
) returns void language plpgsql as $$
begin
  if next_window is not null then
    perform pgaq_gate.compile_expression(queue, 'next window', next_window);
  end if;
  perform pgaq_gate.set_route_schedule(
    queue, link, to_queue, to_consumer, start_at, duration, every, next_window, latency);
  if next_window is not null then
    execute 'drop table pg_temp.pgaq_expression';
  end if;
end $$;

create or replace function pgaq_gate.set_route_schedule(
  queue text, link text, to_queue text, to_consumer text,
  start_at timestamptz, duration interval, every interval, next_window text, latency interval
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  s pgaq_private.route_schedules := pgaq_private.schedule_named(q, link, to_queue, to_consumer);
begin
  -- 1. Check the settings.
  perform pgaq_private.check_windows(queue, start_at, duration, every, next_window);
  perform pgaq_gate.check_duration(queue, 'duration', duration, may_be_zero => false);
  perform pgaq_gate.check_duration(queue, 'every', every);
  perform pgaq_gate.check_duration(queue, 'latency', latency);

  -- 2. Vet the expression, and try it once, so that a mistake shows here and not in a daemon.
  s.compiled_next_window := null;
  if next_window is not null then
    s.compiled_next_window := pgaq_private.vet_expression(queue, 'next window');
    begin
      perform pgaq_private.next_window(s);
    exception when data_exception then
      raise exception 'queue "%": the next window is not a time: %', queue, sqlerrm
        using errcode = 'AQ017', hint =
          'Write one SQL expression that gives a timestamptz, such as now() + interval ''1 hour''.';
    end;
  end if;

  -- 3. Store them. Without a new start, the current or next window keeps its own.
  update pgaq_private.route_schedules stored
  set start_at = coalesce(start_at, s.start_at),
    window_start = coalesce(start_at, pgaq_private.window_start(s), s.start_at),
    duration = duration,
    every = every,
    next_window = next_window,
    compiled_next_window = s.compiled_next_window,
    latency = coalesce(latency, '0')
  where stored.id = s.id;
end $$;

-- Refuses settings from which no sequence of windows can be worked out.
create or replace function pgaq_private.check_windows(
  queue text, start_at timestamptz, duration interval, every interval, next_window text
) returns void language plpgsql stable as $$
declare
  fault constant text := case
    when every is not null and next_window is not null then 'takes every or next_window, not both'
    when every is not null and duration is null then 'repeats, so its window needs a duration'
    when every < interval '1 second' then 'repeats more often than once a second'
    when not pgaq_private.is_window_time(start_at)
      then 'does not start between the years 1 and 9999'
    when pgaq_private.has_mixed_signs(duration) or pgaq_private.has_mixed_signs(every)
      then 'has an interval with a negative part'
  end;
begin
  if fault is not null then
    raise exception 'queue "%": the schedule %', queue, fault
      using errcode = 'AQ006', hint = 'For example: duration => ''1 hour'', every => ''1 day''.';
  end if;
end $$;

-- Whether a positive interval has negative months, days or time, as '1 month -29 days' has. Whether
-- such an interval goes forward depends on the date.
create or replace function pgaq_private.has_mixed_signs(span interval)
returns boolean language sql immutable as $$
  select span > interval '0' and interval '0' > least(
    date_trunc('month', span),
    date_trunc('day', span) - date_trunc('month', span),
    span - date_trunc('day', span))
$$;

comment on function pgaq.alter_propagation_schedule is $doc$
Replaces all the settings of a propagation schedule.

The parameters are those of `schedule_propagation`. A setting that is left out goes back to its
default, except that the schedule keeps its start unless `start_at` is given.

It needs the `manage` right on `queue`. It raises `AQ107` if there is no such schedule, `AQ006` for
settings that do not go together, and `AQ017` if `next_window` is not valid.
$doc$;
