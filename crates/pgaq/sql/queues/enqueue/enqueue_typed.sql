-- The Oracle layer's fast path, for a value that already has the queue's type, whatever the queue's
-- order. Like pgaq_gate.enqueue_plain, it gives null for anything unusual.
create or replace function pgaq_gate.enqueue_typed(
  queue text, type regtype, payload jsonb, bytes bytea, priority int, correlation text
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  target record;
begin
  -- The wake-up shares this statement, to save one. It is sent only if the transaction commits.
  select q.table_id, q.lane, q.deliveries,
    pgaq_private.position(priority * q.by_priority::int, 0) as first_position,
    pgaq_private.wake(q.id)
  into target
  from pgaq_private.queues q
  where q.name = queue and q.kind = 'queue' and q.lane is not null and q.enqueue_enabled
    and not (q.grouped or q.fair) and q.payload_type = type
    and case type
      when 'bytea'::regtype then payload is null
      when 'jsonb'::regtype then bytes is null
      else true
    end
    and pgaq_private.is_surely_current(q.xmax) and pgaq_private.may(q.rights, 'enqueue');
  if not found then
    return null;
  end if;

  if not pgaq_private.is_small(payload) or length(bytes) > pgaq_gate.limit_of('payload_bytes')
    or correlation is not null
  then
    perform pgaq_private.check_content(queue, payload, bytes, correlation, null);
  end if;
  return pgaq_store.put_one(target.table_id, target.lane, target.deliveries, payload, bytes,
    priority, target.first_position, correlation, null);
end $$;
