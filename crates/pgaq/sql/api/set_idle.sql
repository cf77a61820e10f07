create or replace function pgaq.set_idle(queue text, idle boolean)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.show_session_as(
    'idle', (pgaq_private.open_queue(queue, 'dequeue or manage')).id, idle);
end $$;

comment on function pgaq.set_idle is $doc$
Says whether this connection wants to be notified of a queue's new messages.

Producers send a notification only while some consumer is idle. On a connection of its own, run
`LISTEN` on `pgaq.channel(queue)`, and call this with `true` when there is nothing to do and with
`false` when there is. A notification can be missed, so poll as well.

The choice lasts as long as the connection, and a rollback does not undo it. So do not call it
through a pooler in transaction mode. It needs the `dequeue` or the `manage` right.
$doc$;
