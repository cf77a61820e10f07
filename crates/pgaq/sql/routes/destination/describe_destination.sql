-- What pgaq_gate.accept_parcel must know of the queue that a parcel is for.
--   takes_properties: it keeps priorities, expirations and keys, which a ring does not.
--   origin: its name in a trail; null unless a message for this consumer can go on from here.
create or replace function pgaq_gate.describe_destination(
  queue text, consumer text,
  out shape text, out grouped boolean, out takes_properties boolean, out origin uuid
) language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
begin
  shape := pgaq_private.shape(q.payload_type);
  grouped := q.grouped;
  takes_properties := not pgaq_private.is_ring(q);
  if q.multiple_consumers then
    select r.origin into origin
    from pgaq_private.routes r join pgaq_private.consumers c on c.id = r.id
    where r.queue_id = q.id and c.name = coalesce(consumer, c.name)
    limit 1;
  end if;
end $$;
