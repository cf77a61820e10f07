-- Given a handover record that differs from a locked route's own, finishes the batch that was in
-- doubt and gives null; or stops the route and says why.
create or replace function pgaq_gate.recover_route(route uuid, record jsonb) returns text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  o record := pgaq_private.open_route(route, 'manage');
  p constant pgaq_private.route_progress := pgaq_private.progress_of(o.r);
  h constant pgaq_private.handovers := jsonb_populate_record(null::pgaq_private.handovers, recover_route.record);
  sent bigint[];
  why text;
begin
  if h.batch = p.batch + 1 and h.previous_token = p.token then
    sent := pgaq_private.still_waiting(o.q, o.c, h.ids, h.stamps);
    if cardinality(sent) = cardinality(h.ids) or (o.r).purged_at_batch = p.batch then
      perform pgaq_private.clear_route(o.q, o.c, o.r, sent, h.rejected, h.reasons);
      perform pgaq_private.advance_route(o.r, h.batch, h.token, cardinality(h.ids) - cardinality(h.rejected), cardinality(h.rejected), h.bytes);
      return null;
    end if;
  end if;

  why := format('%s: the source is at batch %s and the destination at %s%s. `pgaq route resync` says what can be done',
    case when h.batch < p.batch then 'the destination was restored or replaced' else 'the source was restored or cloned' end,
    p.batch, h.batch, case when h.batch - p.batch in (0, 1) then ', with other messages' end);
  update pgaq_private.routes set divergence = why, last_error_at = clock_timestamp()
  where id = (select id from pgaq_private.routes where key = route for no key update skip locked);
  return why;
end $$;
