create or replace function pgaq.unschedule(name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  target constant int := pgaq_private.open_schedule(name);
begin
  delete from pgaq_private.schedules where id = target;
end $$;
comment on function pgaq.unschedule is 'Removes a schedule; what it has enqueued stays';
