create or replace function pgaq.enqueue(
  queue text,
  payload jsonb,
  priority int default 0,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  dedup_key text default null,
  depends_on bigint[] default null,
  source text default null,
  source_seq bigint default null,
  wait interval default '0'
) returns bigint language plpgsql as $$
declare
  id constant bigint := case
    when payload is not null and (delay, expiration, recipients, key, dedup_key, depends_on, source, source_seq, nullif(wait, '0')) is null
    then pgaq_gate.enqueue_plain(queue, payload, priority, correlation, headers) end;
begin
  if id is not null then
    return id;
  elsif payload is null then
    perform pgaq_gate.refuse_null_payload(queue);
  end if;
  return (pgaq_gate.conform_and_put(queue, array[row(payload, null, priority, delay, expiration, correlation, headers, recipients,
    key, dedup_key, depends_on, null, null, null)::pgaq.new_message], source, source_seq, wait))[1];
end $$;
comment on function pgaq.enqueue is 'Adds a message in the caller''s transaction and gives its id, or null for a duplicate';

-- The short way in. It gives null for anything unusual, and pgaq.enqueue_messages then either
-- takes the message or says what is wrong.
create or replace function pgaq_gate.enqueue_plain(queue text, payload jsonb, priority int, correlation text, headers jsonb)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  table_id int;
  lane int;
  deliveries regclass;
  ring_id int;
  id bigint;
begin
  select q.table_id, q.plain_in, q.deliveries, q.plain_ring into table_id, lane, deliveries, ring_id from pgaq_private.queues q
  where q.name = queue and case when pgaq_private.may(q.rights, 'enqueue') then pgaq_private.wake(q.id) is not null end;
  -- Each statement is set up afresh in each transaction, so the commonest message meets few: this
  -- is t1_put_one without the two calls that lead to it.
  if table_id = 1 and lane is not null and priority = 0 and (correlation, headers) is null and pgaq_private.is_small(payload) then
    id := nextval('pgaq_private.message_ids');
    insert into pgaq_store.t1_deliveries (lane, track, id, delivery, enqueued_at, priority, pos, payload)
    values (lane, lane, id, nextval(deliveries), clock_timestamp(), 0, id, payload);
    return id;
  end if;

  if not pgaq_private.is_small(payload) or correlation is not null or headers is not null then
    perform pgaq_private.check_content(queue, payload, null, correlation, headers) where found;
  end if;
  if lane is not null then
    return pgaq_store.put_one(table_id, lane, deliveries, payload, coalesce(priority, 0), correlation, headers);
  end if;
  return case when ring_id is not null then pgaq_private.ring_put_one(ring_id, payload, coalesce(priority, 0), correlation, headers) end;
end $$;
