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
  wait interval default '0',
  tenant text default null,
  run_at timestamptz default null,
  max_attempts int default null,
  unique_key text default null,
  on_conflict text default null,
  run_after text default null
) returns bigint language plpgsql as $$
declare
  id bigint;
begin
  -- 1. The fast path, for a message with none of the rarer properties. To compare the last two
  --    with 'skip' and 'processed' would cost it 1.3%, so their defaults are written as null.
  id := case
    when 0 = num_nonnulls(
      delay, expiration, recipients, key, dedup_key, depends_on, source, source_seq,
      tenant, run_at, max_attempts, unique_key, on_conflict, run_after)
    then pgaq_gate.enqueue_plain(queue, payload, priority, correlation, headers, wait)
  end;
  if id is not null then
    return id;
  end if;

  -- 2. The same for one that has only a tenant, or that spells those defaults out.
  if num_nonnulls(tenant, on_conflict, run_after) > 0 and 0 = num_nonnulls(
    delay, expiration, recipients, key, dedup_key, depends_on, source, source_seq,
    run_at, max_attempts, unique_key, nullif(wait, '0'),
    nullif(on_conflict, 'skip'), nullif(run_after, 'processed'))
  then
    if tenant is null then
      id := pgaq_gate.enqueue_plain(queue, payload, priority, correlation, headers, wait);
    else
      id := pgaq_gate.enqueue_for_tenant(queue, payload, priority, correlation, headers, tenant);
    end if;
    if id is not null then
      return id;
    end if;
  end if;

  -- 3. The general path, which either takes the message or says what is wrong.
  if payload is null then
    perform pgaq_gate.refuse_null_payload(queue);
  end if;
  return (pgaq_gate.conform_and_put(queue,
    array[pgaq.make_message(payload, null, priority, delay, expiration, correlation, headers,
      recipients, key, dedup_key, depends_on,
      tenant, run_at, max_attempts, unique_key, on_conflict, run_after)],
    source, source_seq, wait))[1];
end $$;

comment on function pgaq.enqueue is $doc$
Adds a message in the caller's transaction, and gives its id, or null for a duplicate.

The message exists only if the transaction commits. Its id is unique in the database.

- `priority`: a smaller number is dequeued first.
- `delay`: how long the message waits before it is ready.
- `expiration`: how long after it is first ready the message dies, if nobody has taken it.
- `correlation`: any text, by which a consumer can ask for the message.
- `headers`: a JSON object that travels with the payload.
- `recipients`: the consumers that get the message, in place of the queue's subscribers.
- `key`: messages with the same key are processed one at a time, in order.
- `dedup_key`: the message is a duplicate if this key was used within the queue's `dedup_window`.
- `depends_on`: the ids of messages that must be processed first.
- `source`, `source_seq`: the name of a producer that numbers its messages, and this message's
  number. The message is a duplicate unless that is higher than the producer's last.
- `wait`: how long to wait for room in a full ring.
- `tenant`: whose message it is, for a queue with `fair` or `max_running_per_tenant`.
- `run_at`: when the message is ready, in place of a `delay`. A past time means now.
- `max_attempts`: how many deliveries the message gets, in place of the queue's number.
- `unique_key`, `on_conflict`: if a message with this key is waiting for its first attempt, the new
  one is a duplicate (`skip`, the default), or takes its place (`replace`).
- `run_after`: whether the messages in `depends_on` must be `processed`, which is the default, or
  only `finished`, which includes dead and cancelled.

Needs the enqueue right. Raises `AQ003` if the queue is stopped, `AQ005` if the payload is SQL null
or does not fit the queue's type, `AQ007` past one of `pgaq.limits()`, and `AQ011` if no subscriber
would get the message. Above READ COMMITTED it raises `40001` if the queue or its subscribers have
changed since the transaction's snapshot.
$doc$;

-- The fast path, which saves 45% of an enqueue. It serves a started queue of jsonb that has one
-- consumer and is ordered by priority, and a started ring of jsonb; the columns plain_in
-- and plain_ring say which. For anything else, a missing right included, it gives null.
--
-- PL/pgSQL sets each expression up afresh in each transaction, at some 400 instructions for each
-- of its terms. So the commonest message meets few, and all else is left for after step 2.
create or replace function pgaq_gate.enqueue_plain(
  queue text, payload jsonb, priority int, correlation text, headers jsonb, wait interval,
  caller pgaq_definer.caller default current_user
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  table_id int;
  lane int;
  deliveries regclass;
  ring_id int;
  queue_to_wake int;
begin
  -- 1. Find the queue.
  select q.table_id, q.plain_in, q.deliveries, q.plain_ring,
    case when pgaq_private.has_idle_consumer(q.id) then q.id end
  into table_id, lane, deliveries, ring_id, queue_to_wake
  from pgaq_private.queues q
  where q.name = queue and pgaq_private.is_surely_current(q.xmax)
    and pgaq_private.role_may(caller, q.rights, 'enqueue');

  -- 2. The commonest message needs none of the steps below. A call would cost it 7%, so the
  -- installer pastes the body of pgaq_store.put_plainest in here, which returns.
  if pgaq_private.is_default_table(table_id) and lane is not null and priority = 0
    and (correlation, headers, queue_to_wake) is null and pgaq_private.is_small(payload)
  then
    -- <inline put_plainest>
  end if;

  -- 3. Leave what is unusual to the general path, and check what could be past a limit.
  if coalesce(lane, ring_id) is null or payload is null then
    return null;
  elsif not pgaq_private.is_small(payload) or correlation is not null or headers is not null then
    perform pgaq_private.check_content(queue, payload, null, correlation, headers);
  end if;

  -- 4. Store the message. The wake-up takes effect only at the commit.
  if queue_to_wake is not null then
    perform pgaq_private.notify(queue_to_wake);
  end if;
  if lane is not null then
    priority := coalesce(priority, 0);
    return pgaq_store.put_one(table_id, lane, deliveries, payload, null,
      priority, pgaq_private.position(priority, 0), correlation, headers);
  elsif wait <> interval '0' then
    return null;
  end if;
  return pgaq_private.ring_put_one(ring_id, payload, coalesce(priority, 0), correlation, headers);
end $$;
