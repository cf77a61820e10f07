create or replace function pgaq_private.find_route(q pgaq_private.queues, link_id int, to_queue text, to_consumer text)
returns pgaq_private.routes language sql as $$
  select * from pgaq_private.routes r
  where r.queue_id = q.id and coalesce(r.link_id, 0) = coalesce($2, 0) and r.to_queue = $3 and r.to_consumer is not distinct from $4
$$;

create or replace function pgaq_private.route_to(q pgaq_private.queues, to_queue text, link text, to_consumer text)
returns pgaq_private.routes language plpgsql as $$
declare
  r constant pgaq_private.routes := pgaq_private.find_route(q, (pgaq_private.link_named(link)).id, to_queue, to_consumer);
begin
  if r.id is null then
    raise exception 'queue "%" has no route to "%"', q.name, left(concat(to_consumer || ':', to_queue, '@' || link), 600)
      using errcode = 'AQ103', hint = 'pgaq.propagations lists them. Name the link and the consumer too, if the route has them.';
  end if;
  return r;
end $$;
