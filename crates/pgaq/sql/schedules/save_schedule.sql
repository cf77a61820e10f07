-- Makes or replaces a schedule of q. A null `enabled` or `starts_at` leaves that as it is.
--
-- The simple way is INSERT ... ON CONFLICT DO UPDATE. But every process of an application calls
-- this at every start, and each call would use up an id, void the daemon's plan, and wait for all
-- the other calls to commit. So it looks first, and locks and writes only if something differs.
create or replace function pgaq_private.save_schedule(
  q pgaq_private.queues, wanted pgaq_private.schedules
) returns void language plpgsql as $$
declare
  -- A tick at `starts_at` itself is to be enqueued.
  start constant timestamptz :=
    coalesce(wanted.starts_at - interval '1 microsecond', clock_timestamp());
  was pgaq_private.schedules;
begin
  -- 1. Leave a schedule alone that is as wanted already.
  select * into was from pgaq_private.schedules where name = wanted.name;
  if pgaq_private.is_as_wanted(was, wanted) then
    if not pgaq_private.reads_committed() then
      -- This raises 40001 if the schedule has changed since the snapshot.
      perform from pgaq_private.schedules where id = was.id for share;
    end if;
    return;
  end if;

  -- 2. Wait for whoever is making or changing it, and look again.
  perform pg_advisory_xact_lock(pgaq_private.lock_class('schedule'), hashtext(wanted.name));
  select * into was from pgaq_private.schedules where name = wanted.name for no key update;

  -- 3. Make it, or change it.
  if not found then
    insert into pgaq_private.schedules (
      name, queue_id, cron, time_zone, missed, starts_at, enabled, done_until,
      payload, priority, expiration, correlation, headers, key)
    values (
      wanted.name, q.id, wanted.cron, wanted.time_zone, wanted.missed, wanted.starts_at,
      wanted.enabled is not false, start, wanted.payload, wanted.priority, wanted.expiration,
      wanted.correlation, wanted.headers, wanted.key)
    -- Under the lock, only a row that an old snapshot hides can conflict. This clause makes the
    -- error for that 40001, and not a unique violation.
    on conflict (name) do nothing;
  elsif was.queue_id <> q.id then
    raise exception 'schedule "%" exists, and not for queue "%"', wanted.name, q.name
      using errcode = 'AQ303',
        hint = 'Choose another name, or remove that one with pgaq.unschedule.';
  elsif not pgaq_private.is_as_wanted(was, wanted) then
    update pgaq_private.schedules set
      cron = wanted.cron, time_zone = wanted.time_zone, missed = wanted.missed,
      starts_at = coalesce(wanted.starts_at, was.starts_at),
      enabled = coalesce(wanted.enabled, was.enabled),
      payload = wanted.payload, priority = wanted.priority, expiration = wanted.expiration,
      correlation = wanted.correlation, headers = wanted.headers, key = wanted.key,
      done_until = case
        -- A new start may lie in the past, but no tick is enqueued twice.
        when wanted.starts_at is distinct from was.starts_at and wanted.starts_at is not null
          then greatest(start, was.last_tick)
        when was.enabled and (was.cron, was.time_zone) = (wanted.cron, wanted.time_zone)
          then was.done_until
        -- The ticks of a pause are not made up, nor those that a new expression had in the past.
        else greatest(start, clock_timestamp(), was.last_tick)
      end,
      revision = was.revision + 1, next_tick = null, last_error = null
    where id = was.id;
  end if;
end $$;

-- Whether saving `wanted` would leave a schedule as it is. JSON is compared as text, because 1.0
-- and 1.00 are equal as jsonb and yet reach a consumer as written.
create or replace function pgaq_private.is_as_wanted(
  s pgaq_private.schedules, wanted pgaq_private.schedules
) returns boolean language sql stable as $$
  select (s.queue_id, s.cron, s.time_zone, s.missed, s.starts_at, s.enabled,
      s.payload::text, s.priority, s.expiration, s.correlation, s.headers::text, s.key)
    is not distinct from (wanted.queue_id, wanted.cron, wanted.time_zone, wanted.missed,
      coalesce(wanted.starts_at, s.starts_at), coalesce(wanted.enabled, s.enabled),
      wanted.payload::text, wanted.priority, wanted.expiration, wanted.correlation,
      wanted.headers::text, wanted.key)
$$;
