-- pgaq_store.put_one for a message that has a tenant, and so in a fair queue needs a turn.
create or replace function pgaq_store.put_for_tenant(
  q pgaq_private.queues, payload jsonb, priority int, correlation text, headers jsonb, tenant text
) returns bigint language plpgsql as $$
declare
  id constant bigint := pgaq_private.new_id();
  pos constant numeric := case
    when q.fair then pgaq_store.give_turn(q.lane, priority * q.by_priority::int, tenant, id)
    else pgaq_private.position(priority * q.by_priority::int, id)
  end;
begin
  insert into pgaq_store.deliveries (
    lane, track, id, delivery, enqueued_at, priority, pos, payload, headers, correlation, tenant)
  values (
    q.lane, q.lane, id, nextval(q.deliveries), clock_timestamp(), priority, pos,
    payload, headers, correlation, tenant);
  return id;
end $$;
