create or replace function pgaq.has_unfinished(queue text, consumer text default null)
returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
begin
  if pgaq_private.is_ring(q) then
    return exists (
      select from pgaq.ring_status(queue) s
      where s.consumer is not distinct from c.name and s.unread > 0);
  end if;
  return pgaq_store.has_unfinished(q, c.lane)
    or (q.has_flow_control and pgaq_store.has_one_in_turn(q, c.lane));
end $$;

comment on function pgaq.has_unfinished is $doc$
Says whether a message may still come back, because it is held, leased or waiting for a retry.

Call it after an empty dequeue, to learn whether the queue has been drained. A message that was
enqueued with a delay, and has not been tried yet, does not count. In a ring, any message that the
reader has not finished counts.

On a queue with a pause or a limit, a ready message counts too, since that may be what holds it up.

It needs the `dequeue` or the `manage` right.
$doc$;
