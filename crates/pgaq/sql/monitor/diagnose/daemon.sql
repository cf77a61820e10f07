-- The finding no_daemon. Queues need no daemon, so its absence is a fault only while something
-- waits for it. Late housekeeping stops no message, and so is only a warning.
create or replace function pgaq_gate.diagnose_daemon()
returns setof pgaq_gate.finding language plpgsql as $$
declare
  -- A daemon that runs reports many times within this.
  longest_silence constant interval := interval '1 minute';
  silence constant interval := clock_timestamp() - (select max(seen_at) from pgaq.daemons);
  urgent text[] := '{}'::text[];
  waiting text[];
begin
  -- On a standby no daemon runs, and those of the primary cannot be seen.
  if silence < longest_silence or pg_is_in_recovery() then
    return;
  end if;

  if exists (select from pgaq.propagations where state in ('running', 'failing')) then
    urgent := array_append(urgent, 'routes');
  end if;
  if exists (select from pgaq.schedules where enabled and coalesce(next_tick <= now(), true)) then
    urgent := array_append(urgent, 'schedules');
  end if;
  if exists (select from pgaq.callbacks where enabled) then
    urgent := array_append(urgent, 'callbacks');
  end if;
  waiting := urgent;
  if pgaq_gate.housekeeping_is_due() then
    waiting := array_append(waiting, 'housekeeping');
  end if;

  if waiting <> '{}' then
    return query select
      case when urgent = '{}' then 'warning' else 'critical' end, 'no_daemon', null, null,
      format('No daemon is running%s. Waiting for one: %s.',
        ' (last seen ' || pgaq_gate.in_words(silence) || ' ago)', array_to_string(waiting, ', ')),
      'Start `pgaq run` on this database.';
  end if;
end $$;

-- Whether rows lie about that only housekeeping removes: they have expired or are past their
-- retention, or they lie in a lane that a purge, a drop or an unsubscribe gave up.
create or replace function pgaq_gate.housekeeping_is_due() returns boolean
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  return exists (
      select from pgaq_private.queues q, pgaq_private.consumers_of(q) c
      where pgaq_private.may(q.rights, 'any') and pgaq_store.has_chores(q, c.lane))
    or exists (
      -- A table's chores go with its exception queue.
      select from pgaq_private.queue_tables t
        join pgaq_private.queues e on e.id = t.exception_queue_id,
        pgaq_store.lanes_present(t.id) present (lane)
      where pgaq_private.may(e.rights, 'any')
        and abs(present.lane) not in (
          select lane from pgaq_private.queues where lane is not null
          union all
          select lane from pgaq_private.consumers));
end $$;
