-- Locks a route for a resync, whatever its state.
create or replace function pgaq_gate.seize_route(route uuid) returns table (batch bigint, token uuid, messages bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  r constant pgaq_private.routes := (pgaq_private.open_route(route, 'manage')).r;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('route'), r.id), pgaq_private.begin_handover();
  return query select p.batch, p.token, p.messages from pgaq_private.progress_of(r) p;
end $$;

-- Makes a seized route start again from a new batch and token, given the destination's old record
-- (null if it agrees), and says what that means for its messages. A caller that only wants to know rolls back.
create or replace function pgaq_gate.resync_route(route uuid, record jsonb, replay boolean, next_batch bigint, next_token uuid)
returns table (destination_batch bigint, missing bigint, retained bigint, already_delivered bigint, may_repeat bigint)
language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  o record := pgaq_private.open_route(route, 'manage');
  p constant pgaq_private.route_progress := pgaq_private.progress_of(o.r);
  h constant pgaq_private.handovers := jsonb_populate_record(null::pgaq_private.handovers,
    coalesce(resync_route.record, jsonb_build_object('batch', p.batch, 'total', p.messages, 'ids', '[]'::jsonb, 'rejected', '[]'::jsonb)));
  sent constant bigint[] := pgaq_private.still_waiting(o.q, o.c, h.ids, h.stamps);
begin
  perform pgaq_private.clear_route(o.q, o.c, o.r, sent, h.rejected, h.reasons) where sent <> '{}';
  destination_batch := h.batch;
  already_delivered := cardinality(sent);
  missing := greatest(p.messages - h.total, 0);
  select least(b.backlog, greatest(h.total - p.messages - (cardinality(h.ids) - cardinality(h.rejected)), 0)) into may_repeat
  from pgaq_gate.route_backlog(route) b;
  retained := case when h.batch < p.batch and (o.q).kind <> 'ring' then pgaq_store.replay_lane(o.q, (o.c).lane, h.batch, p.batch, replay) else 0 end;

  perform pgaq_private.advance_route(o.r, next_batch, next_token, 0, 0, 0);
  update pgaq_private.routes set divergence = null, failures = 0, retry_at = null where key = route;
  return next;
end $$;
