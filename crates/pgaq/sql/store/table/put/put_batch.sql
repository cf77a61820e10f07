-- Stores checked payloads that are ready at once, for the only consumer of a queue that is ordered
-- by priority, and gives their ids. Columns come as arrays, which is far cheaper than rows.
--
-- A producer's batch shares one priority, correlation and set of headers. A route's has an array of
-- each instead, and says where its messages came from.
create or replace function pgaq_store.put_batch(
  q pgaq_private.queues, payloads jsonb[],
  priority int default null, correlation text default null, headers jsonb default null,
  priorities int[] default null, correlations text[] default null, all_headers jsonb[] default null,
  original_ids bigint[] default null, original_queue text default null
) returns bigint[] language plpgsql as $$
declare
  ids constant bigint[] := pgaq_private.new_ids(cardinality(payloads));
  writer constant bigint := txid_current();
  clock constant timestamptz := clock_timestamp();
begin
  insert into pgaq_store.deliveries (
    lane, track, id, delivery, txid, enqueued_at, priority, pos,
    payload, headers, correlation, original_id, original_queue)
  select q.lane, q.lane, m.id, nextval(q.deliveries), writer, clock,
    coalesce(m.own_priority, priority),
    pgaq_private.position(coalesce(m.own_priority, priority), m.id),
    m.payload, coalesce(m.own_headers, headers), coalesce(m.own_correlation, correlation),
    m.original_id, original_queue
  from (
    select unnest(ids) as id, unnest(payloads) as payload, unnest(priorities) as own_priority,
      unnest(correlations) as own_correlation, unnest(all_headers) as own_headers,
      unnest(original_ids) as original_id) m;
  return ids;
end $$;
