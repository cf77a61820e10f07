create or replace function pgaq.enable_schedule(name text, enabled boolean default true)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  was constant pgaq_private.schedules := pgaq_private.lock_schedule(name);
begin
  if enabled <> was.enabled then
    -- The new revision voids any ticks that a daemon has worked out and not yet offered.
    update pgaq_private.schedules s set
      enabled = enable_schedule.enabled,
      done_until = greatest(s.done_until, clock_timestamp()),
      revision = s.revision + 1,
      next_tick = null
    where s.id = was.id;
  end if;
end $$;

comment on function pgaq.enable_schedule is $doc$
Resumes a schedule or, with `enabled => false`, pauses it.

The ticks of a pause are not made up. Needs the `manage` right on the schedule's queue. Raises
`AQ304` if there is no such schedule.
$doc$;
