-- Every call reads pgaq_private.queues before it does anything else. Once that is locked no call
-- is halfway through the old functions, and new calls wait at their first step until the commit.
--
-- A reader of a view locks the view and then the table, so the installer takes its locks in that
-- order too, and all of them at the start.
create function pgaq_private.installer_pause_traffic() returns void
language plpgsql as $$
declare
  view record;
begin
  for view in
    with ours as (select * from pgaq_private.installer_our_objects())
    select c.oid::regclass as name, c.relowner as owner from pg_class c
    where c.relkind = 'v' and pg_has_role(session_user, c.relowner, 'member') and c.oid in (
      select oid from ours where kind = 'view'
      union
      select r.ev_class from ours
        join pg_depend d on (d.refclassid, d.refobjid) = (ours.catalog, ours.oid)
        join pg_rewrite r on d.classid = 'pg_rewrite'::regclass and r.oid = d.objid)
    order by c.oid desc  -- a view is younger than those that it reads
  loop
    -- This changes nothing. LOCK TABLE would also lock every table that the view reads.
    perform pgaq_private.installer_execute_as(view.owner,
      format('alter view %s owner to %s', view.name, view.owner::regrole));
  end loop;
  lock table pgaq_private.queues;
exception when lock_not_available then
  raise exception 'the upgrade waited % for transactions that use pgaq, and has changed nothing',
    current_setting('lock_timeout')
    using errcode = 'lock_not_available',
      detail = format('Processes that have used a queue in their open transaction: %s.', (
        select coalesce(string_agg(distinct pid::text, ', '), 'none') from pg_locks
        where relation = 'pgaq_private.queues'::regclass and granted
          and database = (select oid from pg_database where datname = current_database()))),
      hint = 'Try again, or set lock_timeout to longer than they last. Calls wait that long too.';
end $$;
