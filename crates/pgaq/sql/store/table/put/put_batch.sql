create or replace function pgaq_store.put_batch(q pgaq_private.queues, payloads jsonb[], priority int, correlation text, headers jsonb)
returns bigint[] language plpgsql as $$
declare
  ids constant bigint[] := pgaq_private.new_ids(cardinality(payloads));
  writer constant bigint := txid_current();
  clock constant timestamptz := clock_timestamp();
begin
  insert into pgaq_store.deliveries (lane, track, id, delivery, txid, enqueued_at, priority, pos, payload, headers, correlation)
  select q.lane, q.lane, m.id, nextval(q.deliveries), writer, clock, priority,
    pgaq_private.position(priority, m.id), m.payload, headers, correlation
  from (select unnest(ids) as id, unnest(payloads) as payload) m;
  return ids;
end $$;
