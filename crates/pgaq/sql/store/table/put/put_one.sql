create or replace function pgaq_store.put_one(
  table_id int, lane int, deliveries regclass, payload jsonb, priority int, correlation text, headers jsonb
) returns bigint language plpgsql as $$
declare
  id constant bigint := nextval('pgaq_private.message_ids');
begin
  insert into pgaq_store.deliveries (lane, track, id, delivery, enqueued_at, priority, pos, payload, headers, correlation)
  values (lane, lane, id, nextval(deliveries), clock_timestamp(), priority, pgaq_private.position(priority, id), payload, headers, correlation);
  return id;
end $$;
