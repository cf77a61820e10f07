-- Stores checked copies for a single consumer, straight from their columns.
create or replace function pgaq_store.put_parcel(
  q pgaq_private.queues, original_ids bigint[], source text, payloads jsonb[], priorities int[], correlations text[], headers jsonb[]
) returns boolean language plpgsql as $$
declare
  writer constant bigint := txid_current();
  clock constant timestamptz := clock_timestamp();
begin
  insert into pgaq_store.deliveries (lane, track, id, delivery, txid, enqueued_at, priority, pos, payload, headers, correlation,
    original_id, original_queue)
  select q.lane, q.lane, m.id, nextval(q.deliveries), writer, clock, m.priority, pgaq_private.position(m.priority, m.id),
    m.payload, m.headers, m.correlation, m.original_id, source
  from (
    select nextval('pgaq_private.message_ids') as id, unnest(original_ids) as original_id, unnest(payloads) as payload,
      unnest(priorities) as priority, unnest(correlations) as correlation, unnest(headers) as headers) m;
  return found;
end $$;
