-- Any number of daemons may offer the same ticks. The row's lock and `done_until` let each tick
-- through once.
create or replace function pgaq.fire_schedule(
  id int, revision int, ticks timestamptz[], until timestamptz, next_tick timestamptz,
  error text default null
) returns int language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  queue constant text := (
    select q.name from pgaq_private.schedules sc join pgaq_private.queues q on q.id = sc.queue_id
    where sc.id = id);
  s pgaq_private.schedules;
  new_ticks timestamptz[];
begin
  if queue is null then
    return 0;
  end if;
  perform pgaq_private.open_queue(queue, 'manage');

  -- 1. Lock the schedule, unless another daemon has it or the offer is out of date.
  select * into s from pgaq_private.schedules sc
  where sc.id = id and sc.revision = revision and sc.enabled
    and (until between sc.done_until and clock_timestamp() or error is not null)
  for no key update skip locked;
  if not found then
    return 0;
  end if;

  -- 2. Enqueue the ticks that are new. If a stopped queue or a full ring refuses, they stay due.
  if error is null then
    new_ticks := array(
      select distinct t from unnest(ticks) t where t > s.done_until and t <= until order by t);
    begin
      perform pgaq_private.enqueue_ticks(queue, s, new_ticks);
      update pgaq_private.schedules sc set
        done_until = until,
        last_tick = coalesce(new_ticks[cardinality(new_ticks)], s.last_tick),
        next_tick = next_tick,
        last_error = null
      where sc.id = id;
      return cardinality(new_ticks);
    exception
      when serialization_failure then
        raise;  -- The schedule is not at fault, and the caller must start again.
      when others then
        error := sqlerrm;
    end;
  end if;

  -- 3. Show what went wrong. The daemon keeps trying, so the same error is written only once.
  if s.last_error is distinct from error then
    update pgaq_private.schedules sc set last_error = error where sc.id = id;
  end if;
  return 0;
end $$;

comment on function pgaq.fire_schedule is $doc$
For the daemon: enqueues those of a schedule's ticks that nobody has enqueued yet.

The daemon works out the `ticks` up to `until`, and the `next_tick` after that, from the row of the
view `schedules` with this `id` and `revision`. If it cannot, it passes the `error` instead.

Returns how many messages were enqueued: 0 if the schedule has changed, another daemon is at it, or
the queue refuses, which `last_error` then shows. Needs the `manage` and `enqueue` rights.
$doc$;

-- Enqueues a schedule's message once for each tick, with headers that say which.
create or replace function pgaq_private.enqueue_ticks(
  queue text, s pgaq_private.schedules, ticks timestamptz[]
) returns void language plpgsql as $$
declare
  m pgaq.new_message;
  tick timestamptz;
  messages pgaq.new_message[];
begin
  m.payload := s.payload;
  m.priority := s.priority;
  m.expiration := s.expiration;
  m.correlation := s.correlation;
  m.key := s.key;
  foreach tick in array ticks loop
    m.headers := coalesce(s.headers, '{}') || jsonb_build_object(
      'schedule', s.name,
      'tick', to_char(tick at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"'));
    messages := messages || m;
  end loop;
  if messages is not null then
    -- The payload was given the form of the queue's type when the schedule was made.
    perform pgaq_gate.put(queue, messages, null, null, '0', typed => true);
  end if;
end $$;
