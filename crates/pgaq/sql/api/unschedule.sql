create or replace function pgaq.unschedule(name text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  s constant pgaq_private.schedules := pgaq_private.lock_schedule(name);
begin
  delete from pgaq_private.schedules where id = s.id;
end $$;

comment on function pgaq.unschedule is $doc$
Removes a schedule.

The messages that it has enqueued stay. Needs the `manage` right on the schedule's queue. Raises
`AQ304` if there is no such schedule.
$doc$;
