-- For a locked route whose two ends have just been found to agree. So it is not failing, and none
-- of its dead messages was delivered.
create or replace function pgaq_gate.confirm_route(route uuid)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  opened record := pgaq_private.open_route(route, 'manage');
  q constant pgaq_private.queues := opened.q;
  c constant pgaq_private.consumers := opened.c;
  suspects nummultirange;
begin
  -- No daemon waits here for someone who is altering the route, and may want its lock next.
  update pgaq_private.routes set failures = 0, retry_at = null
  where id = (
    select id from pgaq_private.routes where key = route and failures > 0
    for no key update skip locked);

  -- A ring has neither delays nor expirations, and so nothing to tidy.
  if not pgaq_private.is_ring(q) then
    delete from pgaq_private.sent_early
    where route_id = c.id and pgaq_private.has_come_due(due, now());
    suspects := pgaq_store.likely_failures(q, c.lane, pgaq_store.live_ranges(q, c.lane));
    perform pgaq_private.move_dead_of_route(q, c.id, c.lane, suspects);
  end if;
end $$;
