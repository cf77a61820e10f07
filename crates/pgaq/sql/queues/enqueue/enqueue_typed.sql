-- The short way in for a value that already has the queue's type, whatever the queue's order.
-- It gives null for anything unusual; see pgaq_gate.enqueue_plain.
create or replace function pgaq_gate.enqueue_typed(queue text, type regtype, payload jsonb, bytes bytea, priority int, correlation text)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  to_queue record;
begin
  select q.table_id, q.lane, q.deliveries, q.by_priority into to_queue from pgaq_private.queues q
  where q.name = queue and case
    when q.kind = 'queue' and q.lane is not null and q.enqueue_enabled and not q.grouped and q.payload_type = type
      and (case type when 'bytea'::regtype then payload is null when 'jsonb'::regtype then bytes is null else true end)
      and pgaq_private.may(q.rights, 'enqueue')
    then pgaq_private.wake(q.id) is not null end;
  if not found then
    return null;
  elsif not pgaq_private.is_small(payload) or length(bytes) > 500 or correlation is not null then
    perform pgaq_private.check_content(queue, payload, bytes, correlation, null);
  end if;
  return pgaq_store.put_typed(to_queue.table_id, to_queue.lane, to_queue.deliveries, payload, bytes, priority, to_queue.by_priority, correlation);
end $$;
