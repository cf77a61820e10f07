-- Begins step 1 of a handover (see begin_handover), and gives the route's progress. Gives no row if
-- another daemon has the route, or it may not run now.
create or replace function pgaq_gate.lock_route(route uuid)
returns table (batch bigint, token uuid, failing boolean)
language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  r pgaq_private.routes := (pgaq_private.open_route(route, 'manage')).r;
begin
  -- The lock is advisory, so that looking at an idle route writes nothing.
  if not pg_try_advisory_xact_lock(pgaq_private.lock_class('route'), r.id) then
    return;
  end if;
  -- Whoever had the lock may have changed the route, or dropped it.
  select * into r from pgaq_private.routes where id = r.id;
  if not found
    or pgaq_private.route_state(r, pgaq_private.schedule_of(r)) not in ('running', 'failing')
  then
    return;
  end if;

  -- A route and its schedule may have been made without sight of each other. Then nobody has armed
  -- it, and that must be committed before a batch can be in doubt.
  if not r.armed then
    update pgaq_private.routes set armed = true
    where id = (select id from pgaq_private.routes where key = route for no key update skip locked);
    return;
  end if;
  perform pgaq_private.begin_handover();
  return query select p.batch, p.token, r.failures > 0 from pgaq_private.progress_of(r) p;
end $$;
