create or replace function pgaq.throttled_for(queue text, consumer text default null)
returns interval language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return pgaq_private.throttled_for(q, pgaq_private.consumer_named(q, consumer));
end $$;

comment on function pgaq.throttled_for is $doc$
Says for how long a pause or the rate limit keeps a consumer from taking any message.

It returns null if neither does. When many wait for the rate limit, it adds up to 250 ms, as
`time_until_next` does. It needs the `dequeue` or the `manage` right.
$doc$;

create or replace function pgaq_private.throttled_for(
  q pgaq_private.queues, c pgaq_private.consumers
) returns interval language sql as $$
  select case when q.has_flow_control then pgaq_private.time_until(
    greatest(pgaq_private.paused_until(q, c), pgaq_private.rate_limited_until(q, c))) end
$$;
