-- Records a failed batch, unless someone is altering the route. The `pause`, in seconds, binds only
-- the daemon that failed: another may get through.
create or replace function pgaq_gate.fail_route(route uuid, error text, pause float8)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.open_route(route, 'manage');
  update pgaq_private.routes
  set failures = failures + 1,
    total_failures = total_failures + 1,
    last_error = pgaq_private.error_text(error),
    last_error_at = clock_timestamp(),
    retry_at = clock_timestamp() + make_interval(secs => pause)
  where id = (select id from pgaq_private.routes where key = route for no key update skip locked);
end $$;
