-- Begins a resync: locks a route whatever its state, waiting for a batch under way, and gives its
-- progress.
create or replace function pgaq_gate.seize_route(route uuid)
returns table (batch bigint, token uuid, messages bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  r constant pgaq_private.routes := (pgaq_private.open_route(route, 'manage')).r;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('route'), r.id);
  perform pgaq_private.begin_handover();
  return query select p.batch, p.token, p.messages from pgaq_private.progress_of(r) p;
end $$;
