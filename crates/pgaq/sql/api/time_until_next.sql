create or replace function pgaq.time_until_next(queue text, consumer text default null)
returns interval language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
begin
  return coalesce(
    pgaq_private.throttled_for(q, c),
    pgaq_private.time_until_message(q, c, in_ring => pgaq_private.is_ring(q)));
end $$;

comment on function pgaq.time_until_next is $doc$
Says how long a consumer can sleep before it tries to take a message again.

Zero means that one is ready. Otherwise it is the time until a pause, the rate limit, a delay, a
retry delay or a lease ends. Null means that no message is in sight, so wait for a notification.
One can also come sooner than the time that this gives. When many wait for the rate limit, the
answer is up to 250 ms longer, so that they wake when there is a place for each.

A transaction that is still open can make a message ready and send no notification. So the answer
is at most 20 ms while another has enqueued to the queue, and 250 ms while another holds a message.
Call it after `set_idle`, and no producer is missed.

It reserves nothing, so the take that follows can be empty. It needs the `dequeue` or the `manage`
right.
$doc$;
