-- Queues need no daemon, so its absence is a fault only while something waits for it.
create or replace function pgaq_gate.diagnose_daemon() returns setof pgaq_gate.finding
language plpgsql as $$
declare
  last_seen constant timestamptz := (select max(seen_at) from pgaq.daemons);
  urgent text;
  due text;
begin
  if last_seen > clock_timestamp() - interval '1 minute' or pg_is_in_recovery() then
    return;
  end if;
  urgent := nullif(concat_ws(', ',
    case when exists (select from pgaq.propagations where state in ('running', 'failing')) then 'routes' end,
    case when exists (select from pgaq.schedules where enabled and coalesce(next_tick <= now(), true)) then 'schedules' end,
    case when exists (select from pgaq.callbacks) then 'callbacks' end), '');
  due := concat_ws(', ', urgent, case when pgaq_gate.housekeeping_is_due() then 'housekeeping' end);
  return query
    select case when urgent is null then 'warning' else 'critical' end, 'no_daemon', null, null,
      format('No daemon is running%s. Waiting for one: %s.', ' (last seen ' || pgaq_gate.in_words(clock_timestamp() - last_seen) || ' ago)', due),
      'Start `pgaq run` on this database.'
    where due <> '';
end $$;

-- Whether rows lie about that only housekeeping removes: expired, past their retention, or purged.
create or replace function pgaq_gate.housekeeping_is_due() returns boolean
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  return exists (
      select from pgaq_private.queues q, pgaq_private.consumers_of(q) c
      where pgaq_private.may(q.rights, 'any') and pgaq_store.has_chores(q, c.lane))
    or exists (
      select from pgaq_private.queue_tables t join pgaq_private.queues e on e.id = t.exception_queue_id, pgaq_store.lanes_present(e) l (lane)
      where pgaq_private.may(e.rights, 'any')
        and abs(l.lane) not in (select lane from pgaq_private.queues where lane is not null union all select lane from pgaq_private.consumers));
end $$;
