-- The route that daemons know by this key, with its queue and its row as a consumer, if the caller
-- has the right on that queue.
create or replace function pgaq_private.open_route(
  route uuid, privilege text,
  out q pgaq_private.queues, out c pgaq_private.consumers, out r pgaq_private.routes
) language plpgsql stable as $$
begin
  select * into r from pgaq_private.routes where key = route;
  if not found then
    raise exception 'the route has been dropped'
      using errcode = 'AQ103', hint = 'pgaq.propagations lists those that are left.';
  end if;
  select * into c from pgaq_private.consumers where id = r.id;
  q := pgaq_private.open_queue(
    (select name from pgaq_private.queues where id = r.queue_id), privilege);
end $$;
