-- As pgaq_private.ring_of, for a writer at any isolation level.
create or replace function pgaq_private.ring_to_write(q pgaq_private.queues) returns pgaq_private.rings
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  if not pgaq_private.reads_committed() then  -- fails to serialize if the ring was resized after the snapshot
    perform from pgaq_private.rings where id = r.id for key share;
  end if;
  return r;
end $$;

-- `#> '{}'` measures a value read from a table as it is, not compressed.
create or replace function pgaq_private.ring_bytes(payload jsonb, bytes bytea, headers jsonb, correlation text) returns int
language sql stable as $$
  select coalesce(pg_column_size(payload #> '{}'), 0) + coalesce(octet_length(bytes), 0)
    + coalesce(pg_column_size(headers #> '{}'), 0) + coalesce(octet_length(correlation), 0)
$$;

create or replace function pgaq_private.unfit_for_ring(m pgaq.new_message) returns text
language sql immutable as $$
  select case when m.priority <> 0 then 'priority' when m.delay <> '0' then 'delay' when m.expiration is not null then 'expiration'
    when m.recipients <> '{}' then 'recipients' when m.key is not null then 'key' when m.depends_on <> '{}' then 'depends_on'
    when m.exception_queue is not null then 'exception_queue' end
$$;

-- The short way in. It gives null for anything unusual, which pgaq_private.ring_put then sees to.
create or replace function pgaq_private.ring_put_one(ring_id int, payload jsonb, priority int, correlation text, headers jsonb)
returns bigint language sql as $$
  select case when priority = 0 then pgaq_store.write_one(ring_id, payload, null, correlation, headers, null, null) end
$$;

-- A message whose id is null is a duplicate, and is left out.
create or replace function pgaq_private.ring_put(q pgaq_private.queues, ids bigint[], messages pgaq.new_message[], wait interval)
returns void language plpgsql as $$
declare
  size constant int := cardinality(array_remove(ids, null));
  first constant pgaq.new_message := messages[1];
  r pgaq_private.rings;
  feature text;
  largest int;
  positions bigint[];
  entries pgaq_private.ring_entry[];
begin
  wait := nullif(wait, '0');
  if wait is not null then
    perform pgaq_gate.deadline(q.name, wait);  -- a bad wait is refused whether or not it is needed
  end if;
  if size = 1 and cardinality(ids) = 1 and (pgaq_private.unfit_for_ring(first), first.original_id, first.original_queue) is null
    and pgaq_store.write_one(q.id, first.payload, first.bytes, first.correlation, first.headers, ids[1], wait) is not null
  then
    perform pgaq_private.wake(q.id);
    return;
  end if;

  r := pgaq_private.ring_to_write(q);
  select min(pgaq_private.unfit_for_ring(m)), max(pgaq_private.ring_bytes(m.payload, m.bytes, m.headers, m.correlation))
  into feature, largest from unnest(messages) m;
  if feature is not null then
    perform pgaq_private.refuse_on_ring(q.name, feature);
  elsif largest > r.max_message_bytes then
    raise exception 'ring "%": the message has % bytes, past its max_message_bytes of %', r.name, largest, r.max_message_bytes
      using errcode = 'AQ007', hint = 'Payload, headers and correlation all count. pgaq.alter_ring raises the limit.';
  elsif size = 0 then
    return;
  end if;

  positions := pgaq_private.ring_claim(r, size, wait);
  entries := array(
    select row(positions[row_number() over ()], m.id, clock_timestamp(), m.payload, m.bytes, m.headers, m.correlation,
      m.original_id, m.original_queue, null)::pgaq_private.ring_entry
    from rows from (unnest(ids), unnest(messages)) m (id) where m.id is not null);
  if r.alternate_tablespace is null or pgaq_private.ring_side(r) = 'alternate' then
    perform pgaq_private.ring_store(r, pgaq_private.ring_side(r), entries);
  else
    begin
      perform pgaq_private.ring_store(r, 'main', entries);
    exception when disk_full then
      perform pgaq_private.ring_overflows(r, sqlerrm);
      perform pgaq_private.ring_store(r, 'alternate', entries);
    end;
  end if;
  perform pgaq_private.wake(q.id);
end $$;

create or replace function pgaq_private.ring_overflows(r pgaq_private.rings, cause text) returns void
language plpgsql as $$
begin
  perform setval(r.switched, 1);
  raise warning 'ring "%": its tablespace is full, so writes go on in "%"', r.name, r.alternate_tablespace
    using errcode = 'AQ204', detail = cause, hint = 'Make room, then go back with pgaq.switch_ring.';
end $$;

create or replace function pgaq_private.ring_store(r pgaq_private.rings, side text, entries pgaq_private.ring_entry[]) returns void
language plpgsql as $$
declare
  segment int;
begin
  for stretch in 0..(entries[cardinality(entries)]).pos / r.segment_size - (entries[1]).pos / r.segment_size loop
    segment := pgaq_private.ring_segment(r.segment_size, (entries[1]).pos + stretch * r.segment_size);
    execute format('insert into %s select * from unnest($1) where pos / $2 = $3', case
      when pgaq_private.ring_segment_is_open(r.id, segment) then pgaq_private.ring_table(r.id, side, segment)
      else pgaq_private.ring_table(r.id, 'spill') end)
    using entries, r.segment_size, (entries[1]).pos / r.segment_size + stretch;
  end loop;
end $$;
