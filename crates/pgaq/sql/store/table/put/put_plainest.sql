-- Does what pgaq_store.put_one does, for a message of priority 0 that has only a payload. Its
-- position is its id. Each value that the INSERT names costs an enqueue some 500 instructions.
--
-- The body is pasted into pgaq_gate.enqueue_plain, which has variables of these names.
create or replace function pgaq_store.put_plainest(lane int, deliveries regclass, payload jsonb)
returns bigint language plpgsql as $$
declare
  id constant bigint := pgaq_private.new_id();
begin
  insert into pgaq_store.deliveries (lane, track, id, delivery, enqueued_at, priority, pos, payload)
  values (lane, lane, id, nextval(deliveries), clock_timestamp(), 0, id, payload);
  return id;
end $$;
