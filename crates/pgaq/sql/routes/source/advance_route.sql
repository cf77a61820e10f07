create or replace function pgaq_private.advance_route(
  r pgaq_private.routes, next_batch bigint, next_token uuid, accepted bigint, refused bigint, size bigint
) returns void language plpgsql set enable_seqscan = off as $$
declare
  p constant pgaq_private.route_progress := pgaq_private.progress_of(r);
begin
  delete from pgaq_private.route_progress where route_id = r.id and batch = p.batch;
  insert into pgaq_private.route_progress (route_id, batch, token, messages, rejected, bytes, at)
  values (r.id, coalesce(next_batch, p.batch + 1), coalesce(next_token, p.token), p.messages + accepted, p.rejected + refused, p.bytes + size,
    clock_timestamp());
end $$;

-- Step 3 of a handover. A route inside one database has no token.
create or replace function pgaq_gate.advance_route(route uuid, token uuid, accepted bigint, rejected bigint, bytes bigint) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.advance_route((pgaq_private.open_route(route, 'manage')).r, null, token, accepted, rejected, bytes);
end $$;

-- For a locked route whose two ends agree: it is not failing, and none of its dead was delivered.
-- No daemon waits here for someone who is altering the route, and may want its lock next.
create or replace function pgaq_gate.confirm_route(route uuid) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  o record := pgaq_private.open_route(route, 'manage');
begin
  update pgaq_private.routes set failures = 0, retry_at = null
  where id = (select id from pgaq_private.routes where key = route and failures > 0 for no key update skip locked);
  if (o.q).kind <> 'ring' then
    delete from pgaq_private.sent_early where route_id = (o.r).id and due <= now();
    perform pgaq_private.bury_dead(o.q, (o.r).id, (o.c).lane, pgaq_store.likely_failures(o.q, (o.c).lane, pgaq_store.live_ranges(o.q, (o.c).lane)));
  end if;
end $$;

-- Records a failed batch. The pause binds only the daemon that failed: another may get through.
create or replace function pgaq_gate.fail_route(route uuid, error text, pause float8) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.open_route(route, 'manage');
  update pgaq_private.routes
  set failures = failures + 1, total_failures = total_failures + 1, last_error = left(error, pgaq_gate.limit_of('error_length')),
    last_error_at = clock_timestamp(), retry_at = clock_timestamp() + make_interval(secs => pause)
  where id = (select id from pgaq_private.routes where key = route for no key update skip locked);
end $$;
