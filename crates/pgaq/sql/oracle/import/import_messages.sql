-- What `pgaq import` calls for each batch. `queue` is where the messages were enqueued, and they
-- are in the order of their enqueues. For each it gives true if it is stored now, false if it was
-- before, and null if it was processed in a queue that retains nothing.
--
-- A type's checks are somebody's code, so they run out here, with the caller's rights.
create or replace function sys.import_messages(queue text, messages sys.exported_message[])
returns boolean[] language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue);
  consumers jsonb;
begin
  if q.payload_type not in ('jsonb'::regtype, 'bytea'::regtype) then
    for i in 1..cardinality(messages) loop
      messages[i].payload := pgaq_oracle.imported_payload(q, messages[i].payload);
    end loop;
  end if;

  select jsonb_object_agg(pgaq_oracle.agent_key(consumer_name, address), case
    when num_nonnulls(consumer_name, address) > 0
    then pgaq_oracle.recipient(q, row('"' || consumer_name || '"', address, 0))
  end)
  into consumers from (select distinct consumer_name, address from unnest(messages)) agents;
  return pgaq_oracle.store_imported(q.name, messages, consumers);
end $$;

create or replace function pgaq_oracle.agent_key(name text, address text)
returns text language sql immutable as $$
  select coalesce(name, '') || '"' || coalesce(address, '')
$$;

-- Oracle has a JMS message's properties as a collection.
create or replace function pgaq_oracle.imported_payload(q pgaq_oracle.queue, payload jsonb)
returns jsonb language plpgsql as $$
begin
  if jsonb_typeof(payload #> '{header,properties}') = 'array'
    and starts_with(q.payload_type::text, 'sys."aq$_jms_')
  then
    payload := jsonb_set(payload, '{header,properties}', sys.properties_from(array(
      select p from jsonb_populate_recordset(
        null::sys.aq$_jms_userproperty, payload #> '{header,properties}') p)));
  end if;
  return case when payload is not null then pgaq_gate.conform(q.name, q.payload_type, payload) end;
end $$;

-- `consumers` has pgaq's name for each agent.
create or replace function pgaq_oracle.store_imported(
  queue text, messages sys.exported_message[], consumers jsonb
) returns boolean[] language plpgsql security definer set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_nestloop = off set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  new_ids constant bigint[] := pgaq_private.new_ids(cardinality(messages));
  lanes jsonb;
  batch record;
begin
  if q.kind <> 'queue' then
    raise exception '"%" is a ring or an exception queue, and takes no import', queue
      using errcode = 'AQ016', hint = 'Import into the queue that the messages were sent to.';
  elsif q.grouped and exists (select from unnest(messages) where enq_txn_id is null) then
    raise exception 'queue "%" is grouped, and the row has no ENQ_TXN_ID', queue
      using errcode = 'AQ006', hint = 'Export that column too.';
  elsif q.multiple_consumers and consumers ? pgaq_oracle.agent_key(null, null) then
    raise exception 'queue "%" has several consumers, and the row has no CONSUMER_NAME', queue
      using errcode = 'AQ012', hint = 'Export that column too, and ADDRESS.';
  end if;
  select jsonb_object_agg(coalesce(value, ''), case
    when value is null then q.lane
    else (pgaq_private.add_consumer(q, value)).lane
  end)
  into lanes from jsonb_each_text(consumers);

  -- Imports take turns, so that each sees what the others have stored. A message has one id for all
  -- its consumers: that of an earlier import, or else that of its first row.
  lock table pgaq_oracle.imported in share row exclusive mode;
  with given as materialized (
    select m.msg_id, m.ordinality as n,
      coalesce(consumers ->> pgaq_oracle.agent_key(m.consumer_name, m.address), '') as consumer
    from unnest(messages) with ordinality m
    where m.msg_state <> 'PROCESSED' or q.retention > interval '0'
  ), known as materialized (
    select msgid as msg_id, max(id) as id, array_agg(consumer) as names from pgaq_oracle.imported
    where msgid = any(array(select msg_id from given)) and queue_id = q.id group by msgid
  ), fresh as materialized (
    select msg_id, consumer, (lanes ->> consumer)::int as lane, min(n) as n,
      coalesce(known.id, new_ids[min(min(n)) over (partition by msg_id)]) as id
    from given left join known using (msg_id)
    where (consumer = any(known.names)) is not true
    group by msg_id, consumer, known.id
  ), noted as (
    insert into pgaq_oracle.imported (msgid, queue_id, consumer, id)
    select msg_id, q.id, consumer, id from fresh
  ), stored as (
    select m, fresh.id, fresh.lane
    from (select unnest(messages) as m, generate_subscripts(messages, 1) as n) numbered
      join fresh using (n)
  )
  select array(select n from fresh) as fresh,
    array_agg(pgaq_oracle.imported_message(m, id, q.grouped)) as messages,
    array_agg(lane) as lanes, array_agg(pgaq_oracle.outcome_of(m)) as outcomes,
    array_agg((m).deq_time) as ended_at
  into batch from stored;

  perform pgaq_private.put_restored(
    q, batch.messages, batch.lanes, batch.outcomes, batch.ended_at, new_ids[1]);
  return array(
    select case when m.msg_state <> 'PROCESSED' or q.retention > interval '0'
      then m.ordinality in (select unnest(batch.fresh)) end
    from unnest(messages) with ordinality m);
end $$;

-- The header that pgaq_oracle.properties_of reads. Most rows need only their id in it.
create or replace function pgaq_oracle.imported_headers(m sys.exported_message)
returns jsonb language sql stable as $$
  select case
    when num_nonnulls(m.original_msgid, m.delay, m.expiration, m.sender_name, m.sender_address) = 0
    then ('{"aq": {"msgid": "' || encode(m.msg_id, 'hex') || '"}}')::jsonb
    else jsonb_build_object('aq', jsonb_strip_nulls(jsonb_build_object(
      'msgid', encode(m.msg_id, 'hex'),
      'original_msgid', encode(m.original_msgid, 'hex'),
      'delay', case when m.delay is not null
        then least(date_part('epoch', m.delay - m.enq_time), 2 ^ 31 - 1)::int end,
      'expiration', m.expiration,
      'sender_id', case when m.sender_name is not null or m.sender_address is not null
        then jsonb_build_object('name', m.sender_name, 'address', m.sender_address) end)))
  end
$$;

create or replace function pgaq_oracle.imported_message(
  m sys.exported_message, id bigint, grouped boolean
) returns pgaq.message language sql stable as $$
  select row(
    id, m.payload, coalesce(m.retry_count, 0) + 1,
    coalesce(m.msg_priority, pgaq_oracle.default_priority()), m.corr_id,
    pgaq_oracle.imported_headers(m),
    m.enq_time, null, null, null, m.bytes, m.delay,
    coalesce(m.delay, m.enq_time) + make_interval(secs => m.expiration),
    -- A group's number is far above any id, which is what numbers the groups that are made here.
    case when grouped then abs(hashtextextended(m.enq_txn_id, 0) / 2) | (1::bigint << 62)
    end,
    case when m.exception_queue is not null
      then pgaq_oracle.native_queue_name('"' || m.exception_queue || '"') end,
    null)::pgaq.message
$$;

-- See pgaq_private.put_restored.
create or replace function pgaq_oracle.outcome_of(m sys.exported_message)
returns text language sql immutable as $$
  select case
    when m.msg_state in ('READY', 'WAIT') then null
    when m.msg_state = 'PROCESSED' then 'processed'
    when m.expiration_reason = 'TIME_EXPIRATION' then 'expired'
    when m.expiration_reason = 'PROPAGATION_FAILURE' then 'rejected'
    when m.expiration_reason is null and m.address is not null then 'rejected'
    when m.expiration_reason is null and coalesce(m.retry_count, 0) = 0 then 'expired'
    else 'max_attempts'
  end
$$;

-- Lets a queue's rows be imported again, once none of them can be doubled by that.
create or replace function sys.forget_imports(queue text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues :=
    pgaq_private.open_queue(pgaq_oracle.native_queue_name(queue), 'manage');
begin
  lock table pgaq_oracle.imported in share row exclusive mode;
  if exists (select from pgaq.messages(q.name)) or exists (select from pgaq.dead_letters(q.name))
  then
    raise exception 'queue "%" has messages or dead letters, which an import could double', q.name
      using errcode = 'object_in_use', hint = 'Purge it, and its exception queue.';
  end if;
  delete from pgaq_oracle.imported where queue_id = q.id;
end $$;
