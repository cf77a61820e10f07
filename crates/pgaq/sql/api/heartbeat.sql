create or replace function pgaq.heartbeat(daemon text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if not exists (select from pgaq_private.queues where pgaq_private.may(rights, 'manage')) then
    perform pgaq_private.require_owner('run a daemon without the manage right on some queue');
  end if;
  perform pgaq_private.check_name('daemon', daemon);
  insert into pgaq_private.daemons (name, seen_at) values (daemon, clock_timestamp())
  on conflict (name) do update set seen_at = excluded.seen_at;
end $$;
comment on function pgaq.heartbeat is 'Records that a daemon is alive';
