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
  wait interval default '0',
  tenant text default null,
  run_at timestamptz default null,
  max_attempts int default null
) returns setof bigint language plpgsql as $$
declare
  ids bigint[];
begin
  -- 1. The fast path, for messages with none of the rarer properties.
  if payloads is null then
    perform pgaq_gate.refuse_null_payload(queue);
  elsif 0 = num_nonnulls(
    delay, expiration, recipients, key, source, source_seq, tenant, run_at, max_attempts)
  then
    ids := pgaq_gate.enqueue_plain_batch(
      queue, payloads, coalesce(priority, 0), correlation, headers, wait);
  end if;

  -- 2. The general path. The size is checked before each payload gets a copy of the properties.
  if ids is null then
    perform pgaq_gate.check_limit(queue, 'the batch size', cardinality(payloads), 'batch_size');
    if exists (select from unnest(payloads) payload where payload is null) then
      perform pgaq_gate.refuse_null_payload(queue);
    end if;
    ids := pgaq_gate.conform_and_put(queue,
      array(
        select pgaq.make_message(
          payload, null, priority, delay, expiration, correlation, headers, recipients, key,
          tenant => tenant, run_at => run_at, max_attempts => max_attempts)
        from unnest(payloads) payload),
      source, source_seq, wait);
  end if;
  return query select unnest(ids);
end $$;

comment on function pgaq.enqueue_batch is $doc$
Adds messages that share their properties, and gives their ids in order.

The parameters, the right and the errors are those of `enqueue`. `source_seq` is the number of the
first payload, and the others follow it. A duplicate's id is null. A batch holds at most 10,000
messages, and if one is refused, none is added.
$doc$;

-- The fast path for a batch. Like pgaq_gate.enqueue_plain, it gives null for anything unusual.
create or replace function pgaq_gate.enqueue_plain_batch(
  queue text, payloads jsonb[], priority int, correlation text, headers jsonb, wait interval
) returns bigint[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
  largest int;
begin
  -- 1. Find the queue.
  select * into q from pgaq_private.queues
  where name = queue and (plain_in is not null or (plain_ring is not null and priority = 0))
    and pgaq_private.is_surely_current(xmax) and pgaq_private.may(rights, 'enqueue');
  if not found then
    return null;
  end if;

  -- 2. Check what the messages share, and then each payload that could be past a limit.
  if cardinality(payloads) > pgaq_gate.limit_of('batch_size')
    or correlation is not null or headers is not null
  then
    perform pgaq_gate.check_limit(queue, 'the batch size', cardinality(payloads), 'batch_size'),
      pgaq_private.check_content(queue, null, null, correlation, headers);
  end if;
  largest := pgaq_private.check_payloads(queue, payloads);

  -- 3. Store them.
  if q.plain_ring is not null then
    return pgaq_private.ring_put_batch(q, payloads, largest, correlation, headers, wait);
  end if;
  perform pgaq_private.wake(q.id);
  return pgaq_store.put_batch(q, payloads, priority, correlation, headers);
end $$;
