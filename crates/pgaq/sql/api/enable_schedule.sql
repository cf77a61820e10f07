create or replace function pgaq.enable_schedule(name text, enabled boolean default true) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  target constant int := pgaq_private.open_schedule(name);
begin
  update pgaq_private.schedules s
  set enabled = not s.enabled, revision = s.revision + 1, done_until = greatest(s.done_until, clock_timestamp()), next_tick = null
  where s.id = target and s.enabled <> enable_schedule.enabled;
end $$;
comment on function pgaq.enable_schedule is 'Pauses or resumes a schedule; the ticks of a pause are not made up';
