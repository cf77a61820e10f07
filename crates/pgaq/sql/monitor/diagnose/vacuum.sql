-- The finding vacuum_held_back, for whatever keeps old row versions alive in this database.
create or replace function pgaq_gate.diagnose_vacuum(max_age interval)
returns setof pgaq_gate.finding language plpgsql as $$
declare
  -- Where no time can be seen, so many transactions count as too long. That is so for slots, for
  -- standbys, and without pg_read_all_stats for other roles' connections.
  max_behind constant int := 100000;
begin
  -- 1. Connections. One to another database counts once it has written, because every snapshot
  -- here then reaches back to it.
  return query
    with connections as (
      select a.*,
        greatest(
          case when a.datname = current_database() then age(a.backend_xmin) end,
          age(a.backend_xid)) as behind,
        a.wait_event = 'PgSleep' and a.query ~* 'pgaq|dbms_aq' as waits_for_message
      from pg_stat_activity a
      where a.pid <> pg_backend_pid() and a.usename is not null
        and not exists (select from pg_stat_progress_vacuum v where v.pid = a.pid))
    select 'warning', 'vacuum_held_back', null, null,
      format('Connection %s (%s) has held back vacuum for %s%s.', c.pid,
        concat_ws(', ', c.usename, nullif(c.application_name, ''),
          'in database ' || nullif(c.datname, current_database())),
        coalesce(pgaq_gate.in_words(clock_timestamp() - c.xact_start), c.behind || ' transactions'),
        ', ' || case when c.waits_for_message then 'waiting for a message inside SQL'
          else c.state end),
      case
        when c.waits_for_message then format(
          'Use a shorter wait, or a worker, which waits outside any transaction. '
            || 'To end it: select pg_cancel_backend(%s).', c.pid)
        else format('Have it commit, or end it: select pg_terminate_backend(%s).', c.pid)
      end
    from connections c
    where c.behind is not null
      and coalesce(c.xact_start < clock_timestamp() - max_age, c.behind > max_behind);

  -- 2. Prepared transactions, of any database.
  return query
    select 'warning', 'vacuum_held_back', null, null,
      format('Prepared transaction "%s" has held back vacuum for %s.',
        p.gid, pgaq_gate.in_words(clock_timestamp() - p.prepared)),
      format('Finish it in database "%s", with COMMIT PREPARED or ROLLBACK PREPARED %L.',
        p.database, p.gid)
    from pg_prepared_xacts p where p.prepared < clock_timestamp() - max_age;

  -- 3. Standbys that report their snapshots through a slot.
  return query
    select 'warning', 'vacuum_held_back', null, null,
      format('Replication slot "%s" has held back vacuum for %s transactions.',
        s.slot_name, age(s.xmin)),
      format(
        'End the long query on its standby or, if that is gone: '
          || 'select pg_drop_replication_slot(%L).', s.slot_name)
    from pg_replication_slots s where age(s.xmin) > max_behind;

  -- 4. Standbys that have no slot. Their connections belong to no database.
  return query
    select 'warning', 'vacuum_held_back', null, null,
      format('Standby "%s" has held back vacuum for %s transactions.',
        a.application_name, age(a.backend_xmin)),
      'End the long query on it, or turn off hot_standby_feedback there.'
    from pg_stat_activity a where a.datname is null and age(a.backend_xmin) > max_behind;
end $$;
