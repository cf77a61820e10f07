-- Every enqueue but the plainest. Gives an id for each message, null for a duplicate; or null
-- altogether if the queue has a composite type and the payloads have not been `typed` yet.
create or replace function pgaq_gate.put(
  queue text, messages pgaq.new_message[], source text, source_seq bigint, wait interval, typed boolean
) returns bigint[] language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'enqueue');
  size constant int := coalesce(cardinality(messages), 0);
  uses record;
  ids bigint[];
begin
  if not q.enqueue_enabled then
    perform pgaq_private.refuse_stopped(q, 'enqueue');
  elsif size = 0 then
    return '{}'::bigint[];
  elsif size > 1 then
    perform pgaq_gate.check_limit(queue, 'the batch size', size, 'batch_size');
  end if;

  select count(pgaq_private.check_message(q, m)) filter (where not pgaq_private.is_unremarkable(q, m)) as checked,
    bool_or(m.dedup_key is not null) as dedup, bool_or(m.depends_on <> '{}') as dependencies, bool_or(m.recipients <> '{}') as recipients
  into uses from unnest(messages) m;
  if not typed and q.payload_type not in ('jsonb'::regtype, 'bytea'::regtype) then
    return null;
  end if;

  ids := pgaq_private.new_ids(size);
  if source is not null or source_seq is not null then
    for resent in 1..pgaq_private.admit_feed(q, source, source_seq, size) loop
      ids[resent] := null;
    end loop;
  end if;
  if uses.dedup then
    ids := pgaq_private.deduplicate(q, ids, messages);
  end if;

  if q.kind = 'ring' then
    perform pgaq_private.ring_put(q, ids, messages, wait);
  elsif pgaq_store.put_messages(q, ids, messages, pgaq_private.recipient_lanes(q, ids, messages, uses.recipients),
    case when q.grouped then pgaq_private.current_group() end)
  then
    perform pgaq_private.wake(q.id);
  end if;
  if uses.dependencies then
    perform pgaq_private.add_dependencies(q, m.id, m.depends_on)
    from rows from (unnest(ids), unnest(messages)) m (id) where m.id is not null and m.depends_on <> '{}';
  end if;
  return ids;
end $$;
