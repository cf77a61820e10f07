-- The route of a queue that a user means by its destination, or an error.
create or replace function pgaq_private.route_to(
  q pgaq_private.queues, to_queue text, link text, to_consumer text
) returns pgaq_private.routes language plpgsql as $$
declare
  longest_address constant int := 3 * pgaq_gate.limit_of('name_length');
  l constant pgaq_private.links := pgaq_private.link_named(link);
  r constant pgaq_private.routes := pgaq_private.find_route(q, l.id, to_queue, to_consumer);
begin
  if r.id is null then
    raise exception 'queue "%" has no route to "%"',
      q.name, left(concat(to_consumer || ':', to_queue, '@' || link), longest_address)
      using errcode = 'AQ103', hint = 'pgaq.propagations lists them. '
        'Name the link and the consumer too, if the route has them.';
  end if;
  return r;
end $$;

-- The same, or a row of nulls. The link is compared in the form that the index has.
create or replace function pgaq_private.find_route(
  q pgaq_private.queues, link_id int, to_queue text, to_consumer text
) returns pgaq_private.routes language sql as $$
  select * from pgaq_private.routes r
  where r.queue_id = q.id
    and coalesce(r.link_id, 0) = coalesce(find_route.link_id, 0)
    and r.to_queue = find_route.to_queue
    and r.to_consumer is not distinct from find_route.to_consumer
$$;
