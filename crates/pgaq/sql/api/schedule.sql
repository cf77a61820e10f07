-- The payload is checked out here, since its type may run somebody's code: never as the daemon.
create or replace function pgaq.schedule(
  name text,
  queue text,
  cron text,
  payload jsonb default '{}',
  time_zone text default 'UTC',
  missed text default 'once',
  starts_at timestamptz default null,
  enabled boolean default true,
  priority int default 0,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  key text default null
) returns void language plpgsql as $$
declare
  type constant regtype := pgaq_gate.payload_type_of(queue);
  m pgaq.new_message;
begin
  if payload is null then
    perform pgaq_gate.refuse_null_payload(queue);
  end if;
  m.payload := case when type in ('jsonb'::regtype, 'bytea'::regtype) then payload else pgaq_gate.conform(queue, type, payload) end;
  select priority, expiration, correlation, headers, key into m.priority, m.expiration, m.correlation, m.headers, m.key;
  perform pgaq_gate.schedule(name, queue, cron, time_zone, missed, starts_at, enabled, m);
end $$;
comment on function pgaq.schedule is 'Has the daemon enqueue a message at each tick of a cron expression; replaces a schedule of that name';

create or replace function pgaq_gate.schedule(
  name text, queue text, cron text, time_zone text, missed text, starts_at timestamptz, enabled boolean, m pgaq.new_message
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  zone constant text := (
    select min(z.name) from pg_timezone_names z where lower(z.name) = lower(time_zone) and z.name !~ '^(posix|localtime)');
  old_queue_id int;
begin
  perform pgaq_private.open_queue(queue, 'enqueue'), pgaq_private.check_name('schedule', name);
  perform pgaq_private.check_cron(name, cron), pgaq_private.check_message(q, m);
  if zone is null then
    raise exception 'schedule "%": there is no time zone "%"', name, left(time_zone, 200)
      using errcode = 'AQ302', hint = 'Give a name from pg_timezone_names, such as Europe/Berlin.';
  elsif missed is null or missed not in ('once', 'all', 'skip') then
    raise exception 'schedule "%": "%" is not a rule for missed ticks', name, missed using errcode = 'AQ006', hint = 'Use once, all or skip.';
  elsif starts_at not between '1970-01-01 00:00Z' and '3000-01-01 00:00Z' then
    raise exception 'schedule "%": starts_at is %', name, starts_at using errcode = 'AQ006', hint = 'Give a time between 1970 and 3000.';
  end if;

  -- Replacing a schedule keeps its progress, so an application can declare it at every start.
  insert into pgaq_private.schedules as s
    (name, queue_id, cron, time_zone, missed, enabled, payload, priority, expiration, correlation, headers, key, done_until)
  values (name, q.id, btrim(cron, E' \t\r\n'), zone, missed, enabled is not false, m.payload, coalesce(m.priority, 0), m.expiration,
    m.correlation, m.headers, m.key, coalesce(starts_at - interval '1 microsecond', clock_timestamp()))
  on conflict on constraint schedules_name_key do update set
    (cron, time_zone, missed, enabled, payload, priority, expiration, correlation, headers, key) = (excluded.cron, excluded.time_zone,
      excluded.missed, excluded.enabled, excluded.payload, excluded.priority, excluded.expiration, excluded.correlation, excluded.headers, excluded.key),
    done_until = case
      when starts_at is null and s.enabled and (s.cron, s.time_zone) = (excluded.cron, excluded.time_zone) then s.done_until
      else greatest(excluded.done_until, s.last_tick) end,
    revision = s.revision + 1, next_tick = null, last_error = null
  returning s.queue_id into old_queue_id;

  if old_queue_id <> q.id then
    raise exception 'schedule "%" exists, and not for queue "%"', name, queue
      using errcode = 'AQ303', hint = 'Choose another name, or remove that one with pgaq.unschedule.';
  end if;
end $$;
