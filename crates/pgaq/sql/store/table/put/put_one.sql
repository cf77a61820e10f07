-- Stores one checked message that is ready at once, for a queue's only consumer, and gives its id.
-- It takes single values and not the queue's row, so that the fast paths read little of that row.
-- `first_position` is where its priority starts, which is the position that the id 0 would have.
create or replace function pgaq_store.put_one(
  table_id int, lane int, deliveries regclass, payload jsonb, bytes bytea,
  priority int, first_position numeric, correlation text, headers jsonb
) returns bigint language plpgsql as $$
declare
  id constant bigint := pgaq_private.new_id();
begin
  insert into pgaq_store.deliveries (
    lane, track, id, delivery, enqueued_at, priority, pos, payload, bytes, headers, correlation)
  values (
    lane, lane, id, nextval(deliveries), clock_timestamp(), priority, first_position + id,
    payload, bytes, headers, correlation);
  return id;
end $$;
