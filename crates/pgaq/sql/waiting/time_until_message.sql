-- How long until a consumer should look again, pauses and the rate limit aside, or null.
create or replace function pgaq_private.time_until_message(
  q pgaq_private.queues, c pgaq_private.consumers, in_ring boolean
) returns interval language plpgsql as $$
declare
  -- A producer asks whether a consumer is idle when it enqueues, since to ask at its commit would
  -- cost every enqueue a trigger. So the idle consumer watches the producers that are open.
  while_a_producer_is_open constant interval := interval '20 ms';
  -- This comes first. Whoever has committed by now is seen by the statements that follow.
  has_open_producer constant boolean := pgaq_private.has_open_producer(q, in_ring);
  next_at timestamptz;
begin
  if not q.dequeue_enabled then
    return null;
  elsif in_ring then
    next_at := case when pgaq_private.ring_has_unread(q, c) then now() end;
  else
    next_at := pgaq_store.next_message_at(q, c.lane);
  end if;
  return least(pgaq_private.time_until(next_at),
    case when has_open_producer then while_a_producer_is_open end);
end $$;

-- Zero for a time that has passed, and null for none. It has no days, which vary in length.
create or replace function pgaq_private.time_until(at timestamptz)
returns interval language sql strict as $$
  select make_interval(secs => greatest(0, date_part('epoch', at - clock_timestamp())))
$$;

-- Whether another open transaction has enqueued to q. That shows in a lock that it holds anyway: on
-- the sequence that numbers a queue's deliveries, or as the writer of a ring.
create or replace function pgaq_private.has_open_producer(q pgaq_private.queues, in_ring boolean)
returns boolean language plpgsql as $$
begin
  if in_ring then
    return exists (
      select from pgaq_private.keys_locked_by_others(pgaq_private.ring_writers_lock(q.id)));
  end if;
  return exists (
    select from pg_locks
    where database = (select oid from pg_database where datname = current_database())
      and relation = q.deliveries and mode = 'RowExclusiveLock'
      and pid is distinct from pg_backend_pid());
end $$;

create or replace function pgaq_private.ring_has_unread(
  q pgaq_private.queues, c pgaq_private.consumers
) returns boolean language sql as $$
  select cardinality(pgaq_gate.look(q.name, 1, c.name, null, null, null, null)) > 0
$$;

-- How long a consumer sleeps while another holds a message. A rollback sends no notification. A
-- commit that frees a key or a place sends one only if some consumer was idle before it.
create or replace function pgaq_private.pause_while_held()
returns interval language sql immutable as $$
  select interval '250 ms'
$$;
