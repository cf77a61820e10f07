create or replace function pgaq.announce_worker(queue text, working boolean default true)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.show_session_as(
    'worker', (pgaq_private.open_queue(queue, 'dequeue')).id, working);
end $$;

comment on function pgaq.announce_worker is $doc$
Lists this connection in `pgaq.workers`, until it ends or calls with `working => false`.

pgaq's own workers call it on the connection on which they listen. As with `set_idle`, do not call
it through a pooler in transaction mode. It needs the `dequeue` right.
$doc$;
