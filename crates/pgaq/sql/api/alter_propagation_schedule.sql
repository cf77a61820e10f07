create or replace function pgaq.alter_propagation_schedule(
  queue text, link text default null, to_queue text default null, to_consumer text default null, start_at timestamptz default null,
  duration interval default null, every interval default null, next_window text default null, latency interval default '0'
) returns void language plpgsql as $$
begin
  if next_window is not null then
    perform pgaq_gate.compile_expression(queue, 'next window', next_window);
  end if;
  perform pgaq_gate.set_route_schedule(queue, link, to_queue, to_consumer, start_at, duration, every, next_window, latency);
  if next_window is not null then
    execute 'drop table pg_temp.pgaq_expression';
  end if;
end $$;
comment on function pgaq.alter_propagation_schedule is 'Replaces a schedule''s window, repeat and latency; a null start_at keeps the start';

create or replace function pgaq_gate.set_route_schedule(
  queue text, link text, to_queue text, to_consumer text, start_at timestamptz, duration interval, every interval, next_window text, latency interval
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  s pgaq_private.route_schedules := pgaq_private.schedule_named(pgaq_private.open_queue(queue, 'manage'), link, to_queue, to_consumer);
  fault constant text := case
    when every is not null and next_window is not null then 'takes every or next_window, not both'
    when every is not null and duration is null then 'repeats, so its window needs a duration'
    when every < interval '1 second' then 'repeats more often than once a second'
    when not pgaq_private.is_window_time(start_at) then 'does not start between the years 1 and 9999'
    -- With parts of both signs, whether an interval goes forward depends on the date.
    when exists (
      select from unnest(array[duration, every]) i
      where i > interval '0' and least(date_trunc('month', i), date_trunc('day', i) - date_trunc('month', i), i - date_trunc('day', i)) < interval '0')
      then 'has an interval with a negative part'
  end;
begin
  if fault is not null then
    raise exception 'queue "%": the schedule %', queue, fault
      using errcode = 'AQ006', hint = 'For example: duration => ''1 hour'', every => ''1 day''.';
  end if;
  perform pgaq_gate.check_duration(queue, 'duration', duration, may_be_zero => false), pgaq_gate.check_duration(queue, 'every', every),
    pgaq_gate.check_duration(queue, 'latency', latency);

  s.compiled_next_window := case when next_window is not null then pgaq_private.vet_expression(queue, 'next window') end;
  begin
    perform pgaq_private.next_window(s) where next_window is not null;
  exception when data_exception then
    raise exception 'queue "%": the next window is not a time: %', queue, sqlerrm
      using errcode = 'AQ017', hint = 'Write one SQL expression that gives a timestamptz, such as now() + interval ''1 hour''.';
  end;

  update pgaq_private.route_schedules w
  set start_at = coalesce(start_at, s.start_at), window_start = coalesce(start_at, pgaq_private.window_start(s), s.start_at),
    duration = duration, every = every, next_window = next_window, compiled_next_window = s.compiled_next_window, latency = coalesce(latency, '0')
  where w.id = s.id;
end $$;
