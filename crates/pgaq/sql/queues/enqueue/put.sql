-- The general path of an enqueue, which takes any message for any queue or ring. It gives an id
-- for each message, or null for a duplicate.
--
-- `typed` says that the payloads have been checked against the queue's type. If they have not, and
-- that type is a composite, it stores nothing and gives null; see pgaq_gate.conform_and_put.
create or replace function pgaq_gate.put(
  queue text, messages pgaq.new_message[], source text, source_seq bigint, wait interval,
  typed boolean
) returns bigint[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
  size constant int := coalesce(cardinality(messages), 0);
  options pgaq_private.job_options[];
  batch record;
  ids bigint[];
  audiences text[];
begin
  -- 1. Check the queue.
  if not q.enqueue_enabled then
    perform pgaq_private.refuse_stopped(q, 'enqueue');
  elsif size = 0 then
    return '{}'::bigint[];
  elsif size > 1 then
    perform pgaq_gate.check_limit(queue, 'the batch size', size, 'batch_size');
  end if;

  -- 2. Check each message, and in the same pass learn which later steps the batch needs.
  select
    count(pgaq_private.check_message(q, m))
      filter (where not pgaq_private.needs_no_check(q, m)) as checked,
    bool_or(pgaq_private.has_job_options(m.headers)) as has_options,
    bool_or(m.dedup_key is not null) as has_dedup_keys,
    bool_or(m.depends_on <> '{}') as has_dependencies,
    bool_or(m.recipients <> '{}') as has_recipients
  into batch from unnest(messages) m;
  if not typed and q.payload_type not in ('jsonb'::regtype, 'bytea'::regtype) then
    return null;
  elsif batch.has_options then
    select * into messages, options from pgaq_private.unpack_job_options(q, messages);
  end if;

  -- 3. Number the messages. A duplicate loses its id, and the later steps leave it out.
  ids := pgaq_private.new_ids(size);
  if source is not null or source_seq is not null then
    for resent in 1..pgaq_private.advance_feeder(q, source, source_seq, size) loop
      ids[resent] := null;
    end loop;
  end if;
  if batch.has_dedup_keys then
    ids := pgaq_private.deduplicate(q, ids, messages);
  end if;

  -- 4. Store them, and wake an idle consumer if there is anything for it.
  if pgaq_private.is_ring(q) then
    if batch.has_options then
      perform pgaq_private.refuse_job_options(q, options);
    end if;
    perform pgaq_private.ring_put(q, ids, messages, wait);
  else
    if pgaq_private.can_replay(q) then
      perform pgaq_private.hold_off_replays(q);
      if batch.has_recipients then
        perform pgaq_private.note_addressed(q, ids, messages);
      end if;
    end if;
    audiences := pgaq_private.recipient_lanes(q, ids, messages, batch.has_recipients);
    if batch.has_options then
      select * into ids, audiences from pgaq_private.apply_job_options(q, options, ids, audiences);
    end if;
    if pgaq_store.put_messages(q, ids, messages, options, audiences,
      group_key => case when q.grouped then pgaq_private.current_group() end)
    then
      perform pgaq_private.wake(q.id);
    end if;
  end if;

  -- 5. Record what they wait for.
  if batch.has_dependencies then
    perform pgaq_private.add_dependencies(
      q, m.id, m.depends_on, until_finished => m.run_after is not distinct from 'finished')
    from rows from (unnest(ids), unnest(messages), unnest(options)) m (id)
    where m.id is not null and m.depends_on <> '{}';
  end if;
  return ids;
end $$;
