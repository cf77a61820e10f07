create or replace function pgaq.enqueue_batch(
  queue text,
  payloads jsonb[],
  priority int default 0,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  source text default null,
  source_seq bigint default null,
  wait interval default '0'
) returns setof bigint language plpgsql as $$
declare
  ids bigint[];
begin
  if payloads is null then
    perform pgaq_gate.refuse_null_payload(queue);
  elsif num_nonnulls(delay, expiration, recipients, key, source, source_seq) = 0 then
    ids := pgaq_gate.enqueue_plain_batch(queue, payloads, coalesce(priority, 0), correlation, headers);
  end if;
  if ids is null then
    perform pgaq_gate.check_limit(queue, 'the batch size', cardinality(payloads), 'batch_size');
    perform pgaq_gate.refuse_null_payload(queue) from unnest(payloads) payload where payload is null;
    ids := pgaq_gate.conform_and_put(queue, array(
      select row(payload, null, priority, delay, expiration, correlation, headers, recipients, key, null, null, null, null, null)::pgaq.new_message
      from unnest(payloads) payload), source, source_seq, wait);
  end if;
  return query select unnest(ids);
end $$;
comment on function pgaq.enqueue_batch is 'Adds messages that share their properties, and gives their ids in order';

-- The short way in for a batch; see pgaq_gate.enqueue_plain.
create or replace function pgaq_gate.enqueue_plain_batch(queue text, payloads jsonb[], priority int, correlation text, headers jsonb)
returns bigint[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  select * into q from pgaq_private.queues where name = queue;
  if q.plain_in is null or not pgaq_private.may(q.rights, 'enqueue') then
    return null;
  end if;
  perform pgaq_gate.check_limit(queue, 'the batch size', cardinality(payloads), 'batch_size'),
    pgaq_private.check_content(queue, null, null, correlation, headers), pgaq_private.wake(q.id);
  perform case when payload is null then pgaq_gate.refuse_null_payload(queue) else pgaq_private.check_content(queue, payload, null, null, null) end
  from (select unnest(payloads) as payload) given where pgaq_private.is_small(payload) is not true;
  return pgaq_store.put_batch(q, payloads, priority, correlation, headers);
end $$;
