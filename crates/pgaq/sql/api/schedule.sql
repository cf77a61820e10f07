-- The payload is checked out here, with the caller's rights. Its type may run somebody's code, and
-- that must never happen as the daemon.
create or replace function pgaq.schedule(
  name text,
  queue text,
  cron text,
  payload jsonb default '{}',
  time_zone text default 'UTC',
  missed text default 'once',
  starts_at timestamptz default null,
  enabled boolean default null,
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
  m.payload := case
    when type in ('jsonb'::regtype, 'bytea'::regtype) then payload
    else pgaq_gate.conform(queue, type, payload)
  end;
  m.priority := priority;
  m.expiration := expiration;
  m.correlation := correlation;
  m.headers := headers;
  m.key := key;
  perform pgaq_gate.schedule(name, queue, cron, time_zone, missed, starts_at, enabled, m);
end $$;

comment on function pgaq.schedule is $doc$
Has the daemon enqueue a message at each tick of a cron expression.

It replaces a schedule of the same `name`. A call that repeats the definition changes nothing, so an
application can make it at every start. With the same `cron` and `time_zone`, a changed schedule
keeps its progress.

| Parameter | Meaning |
|---|---|
| `cron` | five fields, six with seconds first, or a name such as `@daily` |
| `time_zone` | a name from `pg_timezone_names` |
| `missed` | of the ticks over a minute late, enqueue the latest (`once`), `all` or none (`skip`) |
| `starts_at` | no earlier tick is enqueued; by default the present |
| `enabled` | false pauses it and true resumes it; by default it stays as it is, or starts to run |

The other parameters are the message's, as for `enqueue`. The headers `schedule` and `tick` are
added.

Needs the `manage` and `enqueue` rights. Raises `AQ301` for a bad expression, `AQ302` for an unknown
time zone, and `AQ303` if another queue has a schedule of that name.
$doc$;

create or replace function pgaq_gate.schedule(
  name text, queue text, cron text, time_zone text, missed text, starts_at timestamptz,
  enabled boolean, m pgaq.new_message
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  wanted pgaq_private.schedules;
begin
  perform pgaq_private.open_queue(queue, 'enqueue');
  perform pgaq_private.check_name('schedule', name);
  perform pgaq_private.check_cron(name, cron);
  perform pgaq_private.check_message(q, m);
  wanted.time_zone := pgaq_private.time_zone_named(name, time_zone);
  if missed is null or missed not in ('once', 'all', 'skip') then
    raise exception 'schedule "%": "%" is not a rule for missed ticks', name, missed
      using errcode = 'AQ006', hint = 'Use once, all or skip.';
  elsif starts_at not between '1970-01-01 00:00Z' and '3000-01-01 00:00Z' then
    raise exception 'schedule "%": starts_at is %', name, starts_at
      using errcode = 'AQ006', hint = 'Give a time between 1970 and 3000.';
  end if;

  wanted.name := name;
  wanted.queue_id := q.id;
  wanted.cron := btrim(cron, e' \t\r\n');
  wanted.missed := missed;
  wanted.starts_at := starts_at;
  wanted.enabled := enabled;
  wanted.payload := m.payload;
  wanted.priority := coalesce(m.priority, 0);
  wanted.expiration := m.expiration;
  wanted.correlation := m.correlation;
  wanted.headers := m.headers;
  wanted.key := m.key;
  perform pgaq_private.save_schedule(q, wanted);
end $$;

-- A time zone's name as the daemon's tzdata spells it. Names that only this server's machine knows
-- are left out.
create or replace function pgaq_private.time_zone_named(schedule text, given text)
returns text language plpgsql stable as $$
declare
  zone constant text := (
    select min(z.name) from pg_timezone_names z
    where lower(z.name) = lower(given) and z.name !~ '^(posix|localtime)');
begin
  if zone is null then
    raise exception 'schedule "%": there is no time zone "%"', schedule, left(given, 200)
      using errcode = 'AQ302', hint = 'Give a name from pg_timezone_names, such as Europe/Berlin.';
  end if;
  return zone;
end $$;
