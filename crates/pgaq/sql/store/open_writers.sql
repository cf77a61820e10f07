-- The other open transactions that have written to a queue's table, by their virtual ids.
create or replace function pgaq_private.open_writers(q pgaq_private.queues)
returns text[] language sql as $$
  select array(
    select virtualtransaction from pg_locks
    where database = (select oid from pg_database where datname = current_database())
      and relation = to_regclass(format('pgaq_store.t%s_deliveries', q.table_id))
      and mode = 'RowExclusiveLock'
      and pid is distinct from pg_backend_pid())
$$;
