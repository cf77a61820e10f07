create or replace function pgaq.hold_ring(
  name text default null,
  reading boolean default true,
  writing boolean default true,
  consumer text default null,
  pattern text default null
) returns setof text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  for q in select * from pgaq_private.rings_to_hold(name, pattern, consumer) loop
    if consumer is null then
      perform pgaq.stop_queue(q.name, enqueue => writing, dequeue => reading);
    elsif reading then
      insert into pgaq_private.ring_holds
      values ((pgaq_private.consumer_named(q, consumer, routes_too => true)).lane)
      on conflict do nothing;
    end if;
    return next q.name;
  end loop;
end $$;

comment on function pgaq.hold_ring is $doc$
Stops reading and writing, one of them, or one reader, until `release_ring`.

Give a ring's `name`, or a LIKE `pattern` for a group of rings. With `consumer`, only that reader is
held, and writing goes on. Returns the names of the rings. A held write then fails with `AQ003`, and
a held read with `AQ004`.

Needs the `manage` right. A pattern leaves out the rings on which the caller lacks it.
$doc$;
