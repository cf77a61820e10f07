-- How many messages wait for a route, and since when. It is apart from pgaq_gate.propagations, and
-- stable, so that the view counts rows only for a query that asks for these columns.
create or replace function pgaq_gate.route_backlog(route uuid)
returns table (backlog bigint, oldest_at timestamptz)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp rows 1 as $$
declare
  opened record := pgaq_private.open_route(route, 'any');
begin
  if pgaq_private.is_ring(opened.q) then
    return query select * from pgaq_private.ring_backlog(opened.q, opened.c);
  else
    return query
      select (n.ready + n.waiting + n.in_flight)::bigint, n.oldest_ready_at
      from pgaq_store.count_by_state(opened.q, (opened.c).lane, null) n;
  end if;
end $$;
