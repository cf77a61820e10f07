create or replace function pgaq_store.put_typed(
  table_id int, lane int, deliveries regclass, payload jsonb, bytes bytea, priority int, by_priority boolean, correlation text
) returns bigint language plpgsql as $$
declare
  id constant bigint := nextval('pgaq_private.message_ids');
begin
  insert into pgaq_store.deliveries (lane, track, id, delivery, enqueued_at, priority, pos, payload, bytes, correlation)
  values (lane, lane, id, nextval(deliveries), clock_timestamp(), priority, pgaq_private.position(priority * by_priority::int, id),
    payload, bytes, correlation);
  return id;
end $$;
