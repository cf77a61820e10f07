create or replace function pgaq.channel(queue text)
returns text language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.channel_of((pgaq_private.open_queue(queue, 'dequeue or manage')).id)
$$;

comment on function pgaq.channel is $doc$
Gives the channel on which a queue's idle consumers are notified of new messages.

Run `LISTEN` on it, and see `pgaq.set_idle`. It needs the `dequeue` or the `manage` right.
$doc$;
