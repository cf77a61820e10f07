-- Stores rows that were taken out of some queue table, and says how many. Each goes to the lane
-- that it names, which is one of q's. A row without a delivery number gets q's next. Turns are
-- given afresh, or a redrive would go before every tenant.
create or replace function pgaq_store.put_rows(q pgaq_private.queues, moved pgaq_private.delivery[])
returns bigint language plpgsql as $$
declare
  turns jsonb;
begin
  -- The caller has often opened only the queue that the rows came from. Under an old snapshot it
  -- could write to a lane of q that has been purged.
  if not pgaq_private.reads_committed() then
    perform pgaq_private.require_current(q);
  end if;
  if q.fair then
    turns := pgaq_store.give_turns(array(
      select pgaq_private.arrival_of(q, lane, id, priority, tenant, is_delayed => false)
      from unnest(moved)));
  end if;

  insert into pgaq_store.deliveries (
    lane, track, failures, id, delivery, enqueued_at, priority, gated, shared, pos,
    payload, bytes, headers, correlation, key, due, expires_at, leased_until,
    original_id, original_queue, exception_queue, died_in, death, tenant, own_max_attempts)
  select
    lane, lane, failures, id, coalesce(delivery, nextval(q.deliveries)), enqueued_at, priority,
    gated, shared,
    case
      when q.fair then (turns -> pgaq_private.turn_key(lane, id))::numeric
      when pgaq_private.has_turn(pos) then pgaq_private.position(priority * q.by_priority::int, id)
      else pos
    end,
    payload, bytes, headers, correlation, key, due, expires_at, leased_until,
    original_id, original_queue, exception_queue, died_in, death,
    pgaq_private.stored_tenant(q, tenant), own_max_attempts
  from unnest(moved);
  return cardinality(moved);
end $$;
