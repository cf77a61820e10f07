-- Moves the dead messages of a route's lane to their exception queue, and says how many.
--
-- A message that expired while its batch was in doubt may have been delivered. So this acts only on
-- a route that cannot have such a batch. For the others the daemon does it, once the destination
-- has said what it holds; see pgaq_gate.confirm_route.
create or replace function pgaq_private.housekeep_route(
  q pgaq_private.queues, lane int, live nummultirange
) returns bigint language plpgsql as $$
declare
  route_id constant int := (
    select c.id from pgaq_private.consumers c
    where c.queue_id = q.id and c.lane = housekeep_route.lane);
  suspects nummultirange;
begin
  if not pgaq_private.is_never_in_doubt(route_id) then
    return 0;
  end if;
  suspects := pgaq_store.likely_failures(q, lane, live);
  if isempty(suspects) then
    return 0;
  end if;

  -- The question is asked again under the route's lock, when no batch can begin. Locking its row
  -- raises 40001 if an old snapshot would give an outdated answer.
  if not pg_try_advisory_xact_lock(pgaq_private.lock_class('route'), route_id) then
    return 0;
  end if;
  perform from pgaq_private.routes where id = route_id for share skip locked;
  if found and pgaq_private.is_never_in_doubt(route_id) then
    return pgaq_private.move_dead_of_route(q, route_id, lane, suspects);
  end if;
  return 0;
end $$;

-- Whether a route stays inside this database, or has never been allowed to run.
create or replace function pgaq_private.is_never_in_doubt(route_id int)
returns boolean language sql stable as $$
  select exists (
    select from pgaq_private.routes where id = route_id and (link_id is null or not armed))
$$;
