-- Writes messages to a ring, waiting for room if `wait` allows. A message whose id is null is a
-- duplicate, and is left out.
create or replace function pgaq_private.ring_put(
  q pgaq_private.queues, ids bigint[], messages pgaq.new_message[], wait interval
) returns void language plpgsql as $$
declare
  size constant int := cardinality(array_remove(ids, null));
  m constant pgaq.new_message := messages[1];
  written bigint;
  r pgaq_private.rings;
  positions bigint[];
  clock timestamptz;
begin
  wait := pgaq_private.checked_wait(q, wait);

  -- 1. A single plain message tries the short way.
  if size = 1 and cardinality(ids) = 1
    and (pgaq_private.unfit_for_ring(m), m.original_id, m.original_queue) is null
  then
    written := pgaq_store.write_one(
      q.id, m.payload, m.bytes, m.correlation, m.headers, ids[1], wait);
  end if;

  -- 2. The long way: check the messages, take positions, and insert.
  if written is null then
    r := pgaq_private.ring_to_write(q);
    perform pgaq_private.check_ring_messages(r, messages);
    if size = 0 then
      return;
    end if;
    positions := pgaq_private.claim_ring_positions(r, size, wait);
    clock := clock_timestamp();
    perform pgaq_private.insert_ring_entries(r, array(
      select pgaq_private.single_ring_entry(positions[row_number() over ()], n.id, clock, n.payload,
        n.bytes, n.headers, n.correlation, n.original_id, n.original_queue)
      from rows from (unnest(ids), unnest(messages)) n (id)
      where n.id is not null));
  end if;
  perform pgaq_private.wake(q.id);
end $$;

-- How long a write may wait for room, or null. A bad wait is refused whether or not it is needed.
create or replace function pgaq_private.checked_wait(q pgaq_private.queues, wait interval)
returns interval language plpgsql as $$
begin
  if wait <> '0' then
    perform pgaq_gate.deadline(q.name, wait);
  end if;
  return nullif(wait, '0');
end $$;

-- The short way for pgaq.enqueue. It gives null for anything unusual, which ring_put then sees to.
create or replace function pgaq_private.ring_put_one(
  ring_id int, payload jsonb, priority int, correlation text, headers jsonb
) returns bigint language sql as $$
  select case
    when priority = 0
    then pgaq_store.write_one(ring_id, payload, null, correlation, headers, null, null)
  end
$$;

create or replace function pgaq_private.check_ring_messages(
  r pgaq_private.rings, messages pgaq.new_message[]
) returns void language plpgsql as $$
declare
  feature text;
  largest int;
begin
  select min(pgaq_private.unfit_for_ring(m)),
    max(pgaq_private.ring_bytes(m.payload, m.bytes, m.headers, m.correlation))
  into feature, largest from unnest(messages) m;
  if feature is not null then
    perform pgaq_private.refuse_on_ring(r.name, feature);
  elsif largest > r.max_message_bytes then
    raise exception 'ring "%": the message has % bytes, past its max_message_bytes of %',
      r.name, largest, r.max_message_bytes
      using errcode = 'AQ007',
        hint = 'Payload, headers and correlation all count. pgaq.alter_ring raises the limit.';
  end if;
end $$;

-- What a message asks for that a ring cannot do, or null.
create or replace function pgaq_private.unfit_for_ring(m pgaq.new_message)
returns text language sql immutable as $$
  select case
    when m.priority <> 0 then 'priority'
    when m.delay <> '0' then 'delay'
    when m.expiration is not null then 'expiration'
    when m.recipients <> '{}' then 'recipients'
    when m.key is not null then 'key'
    when m.depends_on <> '{}' then 'depends_on'
    when m.exception_queue is not null then 'exception_queue'
  end
$$;

-- The size that max_message_bytes limits.
create or replace function pgaq_private.ring_bytes(
  payload jsonb, bytes bytea, headers jsonb, correlation text
) returns int language sql stable as $$
  select pgaq_private.size_of(payload, bytes, headers) + coalesce(octet_length(correlation), 0)
$$;
