-- The connections that show themselves as workers or as idle consumers, for the view pgaq.workers.
create or replace function pgaq_gate.workers() returns table (queue text, pid int, idle boolean)
language sql security definer set search_path = pg_catalog, pg_temp as $$
  select q.name, l.pid, bool_or(l.classid = pgaq_private.lock_class('idle'))
  from pg_locks l join pgaq_private.queues q on q.id = l.objid
  where l.locktype = 'advisory' and l.mode = 'ShareLock' and l.objsubid = 2
    and l.classid in (pgaq_private.lock_class('worker'), pgaq_private.lock_class('idle'))
    and l.database = (select oid from pg_database where datname = current_database())
    and pgaq_private.may(q.rights, 'any')
  group by q.name, l.pid
$$;
