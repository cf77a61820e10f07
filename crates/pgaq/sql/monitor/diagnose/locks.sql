-- The finding tables_locked: a connection holds a table lock that others have waited behind for
-- some seconds, or that has just `kept_out` the doctor. A lock alone is no fault, since a ring
-- takes one whenever it empties a segment.
create or replace function pgaq_gate.diagnose_locks(kept_out boolean)
returns setof pgaq_gate.finding language plpgsql as $$
declare
  -- pgaq itself holds a table lock for less than this.
  patience constant interval := interval '5 s';
begin
  return query
    with locks as materialized (
      select l.pid, l.relation, l.mode, l.granted, l.waitstart
      from pg_locks l
        join pg_class c on c.oid = l.relation and c.relkind = 'r'
        join pg_namespace n on n.oid = c.relnamespace
      where l.locktype = 'relation' and n.nspname in ('pgaq_private', 'pgaq_store')
        and l.database = (select oid from pg_database where datname = current_database())
    ), stuck as materialized (
      select relation, pg_blocking_pids(pid) as behind from locks
      where not granted and (kept_out or waitstart < clock_timestamp() - patience)
    )
    select 'critical', 'tables_locked', null, null,
      format('Connection %s (%s) has a lock on %s that keeps others waiting.',
        holder.pid, concat_ws(', ', a.usename, nullif(a.application_name, ''), a.state),
        min(holder.relation::regclass::text)),
      format('Let it finish, or end it: select pg_terminate_backend(%s).', holder.pid)
    from locks holder join pg_stat_activity a on a.pid = holder.pid
    where holder.granted
      -- The doctor has stopped waiting by now, so it is not among the stuck.
      and ((kept_out and holder.mode = 'AccessExclusiveLock') or exists (
        select from stuck s where s.relation = holder.relation and holder.pid = any(s.behind)))
    group by holder.pid, a.usename, a.application_name, a.state;
end $$;
