-- Oracle's propagation schedules are pgaq's. A subscriber with an address is a route that was made
-- disabled, so nothing moves until a schedule covers it. Durations and latencies are in seconds.

create or replace procedure dbms_aqadm.schedule_propagation(
  queue_name text,
  destination text default null,
  start_time timestamptz default null,
  duration numeric default null,
  next_time text default null,
  latency numeric default 60,
  destination_queue text default null
) language plpgsql as $$
declare
  scope constant record :=
    pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, must_exist => false);
begin
  perform pgaq.schedule_propagation(scope.queue, scope.link, scope.to_queue,
    start_at => start_time,
    duration => make_interval(secs => duration),
    next_window => pgaq_oracle.next_window(scope.queue, next_time),
    latency => pgaq_oracle.native_latency(latency));
  perform pgaq_oracle.warn_of_schedule_kinds(scope.queue);
end $$;

create or replace procedure dbms_aqadm.alter_propagation_schedule(
  queue_name text,
  destination text default null,
  duration numeric default null,
  next_time text default null,
  latency numeric default 60,
  destination_queue text default null
) language plpgsql as $$
declare
  scope constant record :=
    pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, must_exist => true);
begin
  perform pgaq.alter_propagation_schedule(scope.queue, scope.link, scope.to_queue,
    duration => make_interval(secs => duration),
    next_window => pgaq_oracle.next_window(scope.queue, next_time),
    latency => pgaq_oracle.native_latency(latency));
end $$;

create or replace procedure dbms_aqadm.enable_propagation_schedule(
  queue_name text, destination text default null, destination_queue text default null
) language plpgsql as $$
declare
  scope constant record :=
    pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, must_exist => true);
  changed boolean;
begin
  changed := pgaq.enable_propagation_schedule(scope.queue, scope.link, scope.to_queue);
  if not changed then
    perform pgaq_oracle.fail(24064,
      format('propagation of queue "%s" is already enabled', scope.queue),
      'See schedule_disabled in user_queue_schedules.');
  end if;
end $$;

create or replace procedure dbms_aqadm.disable_propagation_schedule(
  queue_name text, destination text default null, destination_queue text default null
) language plpgsql as $$
declare
  scope constant record :=
    pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, must_exist => true);
  changed boolean;
begin
  changed := pgaq.disable_propagation_schedule(scope.queue, scope.link, scope.to_queue);
  if not changed then
    perform pgaq_oracle.fail(24065,
      format('propagation of queue "%s" is already disabled', scope.queue),
      'See schedule_disabled in user_queue_schedules.');
  end if;
end $$;

create or replace procedure dbms_aqadm.unschedule_propagation(
  queue_name text, destination text default null, destination_queue text default null
) language plpgsql as $$
declare
  scope constant record :=
    pgaq_oracle.schedule_scope(queue_name, destination, destination_queue, must_exist => true);
begin
  perform pgaq.unschedule_propagation(scope.queue, scope.link, scope.to_queue);
  perform pgaq_oracle.warn_of_schedule_kinds(scope.queue);
end $$;

-- A null latency means Oracle's default of a minute.
create or replace function pgaq_oracle.native_latency(seconds numeric)
returns interval language sql immutable as $$
  select make_interval(secs => coalesce(seconds, 60))
$$;

-- What pgaq names a schedule by. Raises Oracle's error unless the schedule exists, or unless it
-- does not, as the caller needs.
create or replace function pgaq_oracle.schedule_scope(
  queue_name text, destination text, destination_queue text, must_exist boolean,
  out queue text, out link text, out to_queue text
) language plpgsql stable as $$
#variable_conflict use_variable
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  is_scheduled boolean;
  in_words text;
begin
  perform pgaq_oracle.require_multiple_consumers(q);
  queue := q.name;
  link := pgaq_oracle.link_name(destination);
  if destination_queue <> '' then
    to_queue := pgaq_oracle.native_queue_name(destination_queue);
  end if;

  is_scheduled := exists (
    select from pgaq.propagation_schedules s
    where (s.queue, s.link, s.to_queue, s.to_consumer)
      is not distinct from (queue, link, to_queue, null));
  in_words := format('queue "%s" and destination %s', queue, coalesce(link, 'AQ$_LOCAL'));
  if is_scheduled and not must_exist then
    perform pgaq_oracle.fail(24041, 'a propagation schedule exists for ' || in_words,
      'Change it with dbms_aqadm.alter_propagation_schedule.');
  elsif must_exist and not is_scheduled then
    perform pgaq_oracle.fail(24042, 'no propagation schedule exists for ' || in_words,
      'user_queue_schedules lists them.');
  end if;
end $$;

-- In Oracle a schedule with a destination_queue serves only queue_to_queue subscribers, and one
-- without it only the others. Here the narrowest schedule serves any, which is worth a warning.
create or replace function pgaq_oracle.warn_of_schedule_kinds(queue text)
returns void language plpgsql stable as $$
#variable_conflict use_variable
declare
  mismatch record;
begin
  for mismatch in
    select subscriber.address, subscriber.queue_to_queue
    from pgaq_oracle.subscriptions subscriber
      join pgaq.propagations route
        on route.queue = subscriber.native_queue and route.name = subscriber.native_name
      join pgaq.propagation_schedules schedule
        on schedule.queue = route.queue and schedule.link is not distinct from route.link
          and coalesce(schedule.to_queue = route.to_queue, true)
    where subscriber.native_queue = queue
    group by subscriber.address, subscriber.queue_to_queue
    having bool_or(schedule.to_queue is not null) <> subscriber.queue_to_queue::boolean
  loop
    raise warning 'queue "%": the subscriber at % has queue_to_queue %, '
      'and is served by a schedule that Oracle would not use for it',
      queue, mismatch.address, mismatch.queue_to_queue
      using hint =
        'Give a schedule a destination_queue when queue_to_queue is true, and only then.';
  end loop;
end $$;
