create or replace function pgaq.unsubscribe(queue text, name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  -- A null name would stand for a queue's only consumer, which cannot be removed.
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, coalesce(name, ''));
begin
  -- Its dead letters stay, also those that nobody has moved yet.
  perform pgaq_private.move_dead(q);
  perform pgaq_private.remove_consumer(q, c);
end $$;

comment on function pgaq.unsubscribe is $doc$
Removes a subscriber, and the messages that were pending for it.

Its dead letters stay. Needs the manage right. Raises `AQ013` if there is no such subscriber; a
route is removed with `drop_route`.
$doc$;
