-- Above READ COMMITTED a transaction reads the catalog as it was at its snapshot. It would write to
-- a lane that has been purged since, pass a stop, or miss a new subscriber. So it must fail with
-- 40001 if the queue's row has changed, and every change to a queue's subscribers changes that row.
--
-- The simple way is SELECT FOR SHARE. But then every producer would write to one row, a purge or a
-- stop would wait for them all, and a read-only transaction could not browse. Instead, currtid2
-- says where the latest committed version of a row lies, and takes no lock.
create or replace function pgaq_private.require_current(q pgaq_private.queues) returns void
language plpgsql stable as $$
begin
  -- currtid2 does not report a row that was deleted, but then the queue's view is gone too.
  if exists (
    select from pgaq_private.queues seen
    where seen.id = q.id and not pgaq_private.is_surely_current(seen.xmax)
      and (currtid2('pgaq_private.queues', seen.ctid) <> seen.ctid
        or pg_relation_size(seen.rights) is null))
  then
    raise exception 'queue "%" has changed since this transaction took its snapshot', q.name
      using errcode = 'serialization_failure', hint = 'Run the transaction again.';
  end if;
end $$;

-- Has older snapshots fail in pgaq_private.require_current. To keep to one order of locks, call it
-- after changing the subscriber's own row.
create or replace function pgaq_private.outdate_snapshots(q pgaq_private.queues) returns void
language sql as $$
  update pgaq_private.queues set kind = kind where id = q.id
$$;
