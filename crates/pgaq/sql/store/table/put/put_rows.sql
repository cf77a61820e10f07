-- Stores rows that were taken out of some queue table, as new deliveries.
create or replace function pgaq_store.put_rows(q pgaq_private.queues, moved pgaq_private.delivery[]) returns bigint
language plpgsql as $$
begin
  insert into pgaq_store.deliveries (lane, track, failures, id, delivery, enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
    correlation, key, due, expires_at, leased_until, original_id, original_queue, exception_queue, died_in, death)
  select lane, lane, failures, id, coalesce(delivery, nextval(q.deliveries)), enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
    correlation, key, due, expires_at, leased_until, original_id, original_queue, exception_queue, died_in, death
  from unnest(moved);
  return cardinality(moved);
end $$;
