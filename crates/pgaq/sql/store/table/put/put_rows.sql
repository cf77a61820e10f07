-- Stores rows that were taken out of some queue table, and says how many. Each goes to the lane
-- that it names, which is one of q's. A row without a delivery number gets q's next.
create or replace function pgaq_store.put_rows(q pgaq_private.queues, moved pgaq_private.delivery[])
returns bigint language plpgsql as $$
begin
  -- The caller has often opened only the queue that the rows came from. Under an old snapshot it
  -- could write to a lane of q that has been purged.
  if not pgaq_private.reads_committed() then
    perform pgaq_private.require_current(q);
  end if;

  insert into pgaq_store.deliveries (
    lane, track, failures, id, delivery, enqueued_at, priority, gated, shared, pos,
    payload, bytes, headers, correlation, key, due, expires_at, leased_until,
    original_id, original_queue, exception_queue, died_in, death, tenant, own_max_attempts)
  select
    lane, lane, failures, id, coalesce(delivery, nextval(q.deliveries)), enqueued_at, priority,
    gated, shared, pos, payload, bytes, headers, correlation, key, due, expires_at, leased_until,
    original_id, original_queue, exception_queue, died_in, death, tenant, own_max_attempts
  from unnest(moved);
  return cardinality(moved);
end $$;
