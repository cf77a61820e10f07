-- Makes a seized route start again from a new batch and token, given the destination's old record
-- (null if it agrees). A caller that only wants to know what would happen rolls back.
--
-- It says what that means for the messages:
--   missing: the destination had them, and has lost them.
--   retained: of those, the source still has these; with `replay` they are sent again.
--   already_delivered: they were in the destination's last batch, and are removed here.
--   may_repeat: at most this many were in its earlier batches, and will arrive twice.
create or replace function pgaq_gate.resync_route(
  route uuid, record jsonb, replay boolean, next_batch bigint, next_token uuid
) returns table (
  destination_batch bigint, missing bigint, retained bigint, already_delivered bigint,
  may_repeat bigint
) language plpgsql security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  opened record := pgaq_private.open_route(route, 'manage');
  q constant pgaq_private.queues := opened.q;
  c constant pgaq_private.consumers := opened.c;
  from_table constant boolean := not pgaq_private.is_ring(q);
  here constant pgaq_private.route_progress := pgaq_private.progress_of(opened.r);
  agreeing_record constant jsonb := jsonb_build_object(
    'batch', here.batch, 'total', here.messages, 'ids', '[]'::jsonb, 'rejected', '[]'::jsonb);
  there constant pgaq_private.handovers := jsonb_populate_record(
    null::pgaq_private.handovers, coalesce(resync_route.record, agreeing_record));
  in_last_batch constant int := cardinality(there.ids) - cardinality(there.rejected);
  still_here bigint[];
begin
  destination_batch := there.batch;

  -- 1. If the source went back, it has messages that the destination has too. The record lists
  -- those of the last batch, and of the rest only the number is known.
  if from_table then
    still_here := pgaq_store.with_stamps(q, c.lane, there.ids, there.stamps);
  else
    still_here := pgaq_private.ring_with_stamps(q, c, there.ids, there.stamps);
  end if;
  already_delivered := cardinality(still_here);
  if already_delivered > 0 then
    perform pgaq_gate.clear_route(route, still_here, there.rejected, there.reasons, null);
  end if;
  select least(b.backlog, greatest(there.total - here.messages - in_last_batch, 0)) into may_repeat
  from pgaq_gate.route_backlog(route) b;

  -- 2. If the destination went back, it lacks messages, which a queue may have retained.
  missing := greatest(here.messages - there.total, 0);
  retained := 0;
  if from_table and there.batch < here.batch then
    retained := pgaq_store.replay_lane(q, c.lane, there.batch, here.batch, replay);
  end if;

  -- 3. Start again.
  perform pgaq_private.store_progress(opened.r, next_batch, next_token, 0, 0, 0);
  update pgaq_private.routes set divergence = null, failures = 0, retry_at = null where key = route;
  return next;
end $$;
