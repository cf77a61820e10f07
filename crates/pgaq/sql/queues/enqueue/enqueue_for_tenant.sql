-- The fast path for a message whose only rare property is its tenant. It saves over half of the
-- cost. Like pgaq_gate.enqueue_plain, it gives null for anything unusual.
create or replace function pgaq_gate.enqueue_for_tenant(
  queue text, payload jsonb, priority int, correlation text, headers jsonb, tenant text
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  select * into q from pgaq_private.queues s
  where s.name = queue and s.kind = 'queue' and s.lane is not null and s.enqueue_enabled
    and not s.grouped and s.payload_type = 'jsonb'::regtype
    and pgaq_private.is_surely_current(s.xmax) and pgaq_private.may(s.rights, 'enqueue');
  if not found or payload is null
    or length(tenant) not between 1 and pgaq_gate.limit_of('name_length')
  then
    return null;
  elsif not pgaq_private.is_small(payload) or correlation is not null or headers is not null then
    perform pgaq_private.check_content(queue, payload, null, correlation, headers);
  end if;

  if pgaq_private.has_idle_consumer(q.id) then
    perform pgaq_private.notify(q.id);
  end if;
  return pgaq_store.put_for_tenant(q, payload, coalesce(priority, 0), correlation, headers, tenant);
end $$;
