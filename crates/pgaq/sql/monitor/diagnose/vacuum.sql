-- Whatever keeps old row versions alive in this database. Where no time can be seen (other roles'
-- connections, without pg_read_all_stats; slots; standbys), 100,000 transactions count as too long.
-- A transaction in another database counts once it has written, as every snapshot here then reaches back to it.
create or replace function pgaq_gate.diagnose_vacuum(max_age interval) returns setof pgaq_gate.finding
language sql as $$
  select 'warning', 'vacuum_held_back', null, null,
    format('Connection %s (%s) has held back vacuum for %s%s.', a.pid,
      concat_ws(', ', a.usename, nullif(a.application_name, ''), 'in database ' || nullif(a.datname, current_database())),
      coalesce(pgaq_gate.in_words(clock_timestamp() - a.xact_start), h.behind || ' transactions'),
      case when h.waits then ', waiting for a message inside SQL' when a.state is not null then ', ' || a.state end),
    case when h.waits then format('Use a shorter wait, or a worker, which waits outside any transaction. To end it: select pg_cancel_backend(%s).', a.pid)
      else format('Have it commit, or end it: select pg_terminate_backend(%s).', a.pid) end
  from pg_stat_activity a, lateral (
    select greatest(case when a.datname = current_database() then age(a.backend_xmin) end, age(a.backend_xid)),
      a.wait_event = 'PgSleep' and a.query ~* 'pgaq|dbms_aq') h (behind, waits)
  where a.pid <> pg_backend_pid() and a.usename is not null and h.behind is not null
    and not exists (select from pg_stat_progress_vacuum v where v.pid = a.pid)
    and coalesce(a.xact_start < clock_timestamp() - max_age, h.behind > 100000)
  union all
  select 'warning', 'vacuum_held_back', null, null,
    format('Prepared transaction "%s" has held back vacuum for %s.', gid, pgaq_gate.in_words(clock_timestamp() - prepared)),
    format('Finish it in database "%s", with COMMIT PREPARED or ROLLBACK PREPARED %L.', database, gid)
  from pg_prepared_xacts where prepared < clock_timestamp() - max_age
  union all
  select 'warning', 'vacuum_held_back', null, null,
    format('Replication slot "%s" has held back vacuum for %s transactions.', slot_name, age(xmin)),
    format('End the long query on its standby or, if that is gone: select pg_drop_replication_slot(%L).', slot_name)
  from pg_replication_slots where age(xmin) > 100000
  union all
  select 'warning', 'vacuum_held_back', null, null,
    format('Standby "%s" has held back vacuum for %s transactions.', application_name, age(backend_xmin)),
    'End the long query on it, or turn off hot_standby_feedback there.'
  from pg_stat_activity where datname is null and age(backend_xmin) > 100000
$$;
