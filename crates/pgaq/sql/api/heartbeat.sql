create or replace function pgaq.heartbeat(daemon text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_daemon();
  perform pgaq_private.check_name('daemon', daemon);

  insert into pgaq_private.daemons (name, seen_at) values (daemon, clock_timestamp())
  on conflict (name) do update set seen_at = excluded.seen_at;
end $$;

comment on function pgaq.heartbeat is $doc$
Records that a daemon is alive.

`pgaq run` calls it under the name of its host and process. The view `pgaq.daemons` shows the
result, and `pgaq.doctor` takes a minute of silence to mean that no daemon runs.

It needs the `manage` right on some queue.
$doc$;
