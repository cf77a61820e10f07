-- Stores checked messages, each with its own properties; one whose id is null is left out.
-- `audiences` gives each message's lanes as an array literal, or one for all of them.
create or replace function pgaq_store.put_messages(
  q pgaq_private.queues, ids bigint[], messages pgaq.new_message[], audiences text[], group_key text
) returns boolean language plpgsql as $$
declare
  writer constant bigint := txid_current();
  clock constant timestamptz := clock_timestamp();
  common constant int[] := case when cardinality(audiences) = 1 then audiences[1]::int[] end;
begin
  with arrived as (
    select m.*, coalesce(common, m.unnest::int[]) as lanes,
      pgaq_private.position(coalesce(m.priority, 0) * q.by_priority::int, m.id) as pos
    from rows from (unnest(ids), unnest(messages), unnest(audiences)) m (id) where m.id is not null
  ), bodies as (
    insert into pgaq_store.bodies (id, lanes, pos, payload, bytes, headers)
    select id, lanes, pos, payload, bytes, headers from arrived where cardinality(lanes) > 1
  )
  insert into pgaq_store.deliveries (lane, track, id, delivery, txid, enqueued_at, priority, gated, shared, pos, payload, bytes, headers,
    correlation, key, due, expires_at, original_id, original_queue, exception_queue)
  select m.lane, m.lane, m.id, m.delivery, writer, clock, coalesce(m.priority, 0),
    coalesce(m.key, group_key) is not null or coalesce(cardinality(m.depends_on) > 0, false), m.shared, m.pos,
    case when not m.shared then m.payload end, case when not m.shared then m.bytes end, case when not m.shared then m.headers end,
    m.correlation, coalesce(m.key, group_key), clock + nullif(m.delay, '0'), clock + coalesce(m.delay, '0') + m.expiration,
    m.original_id, m.original_queue, m.exception_queue
  from (select *, unnest(lanes) as lane from (select *, nextval(q.deliveries) as delivery, cardinality(lanes) > 1 as shared from arrived) a) m;
  return found;
end $$;
