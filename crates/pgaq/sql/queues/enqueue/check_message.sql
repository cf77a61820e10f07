-- Refuses a message that its queue cannot take, or that is past a limit. It gives true, so that a
-- query can check a batch by counting.
create or replace function pgaq_private.check_message(q pgaq_private.queues, m pgaq.new_message)
returns boolean language plpgsql stable as $$
begin
  -- 1. The content. A composite may have both a payload and bytes; see pgaq_gate.stored_form.
  if m.payload is not null and q.payload_type = 'bytea'::regtype then
    perform pgaq_gate.refuse_payload_type(q.name, q.payload_type, 'jsonb');
  elsif m.bytes is not null and q.payload_type = 'jsonb'::regtype
    and not pgaq_private.has_exact_form(m)
  then
    perform pgaq_gate.refuse_payload_type(q.name, q.payload_type, 'bytea');
  end if;
  perform pgaq_private.check_content(
    q.name, m.payload, m.bytes, m.correlation, pgaq_private.without_job_options(m.headers));
  if num_nonnulls(m.delay, m.expiration, m.key, m.dedup_key, m.depends_on, m.exception_queue) = 0
  then
    return true;
  end if;

  -- 2. The other properties. A group is kept in the place of the key.
  if q.grouped and (m.key is not null or m.depends_on <> '{}') then
    raise exception 'queue "%" is grouped, so its messages take no key and no dependencies', q.name
      using errcode = 'AQ016', hint = 'Use a queue that is not grouped.';
  end if;
  perform
    pgaq_gate.check_duration(q.name, 'delay', m.delay),
    pgaq_gate.check_duration(q.name, 'expiration', m.expiration),
    pgaq_gate.check_limit(
      q.name, 'the key''s length', greatest(length(m.key), length(m.dedup_key)), 'key_length'),
    pgaq_gate.check_limit(
      q.name, 'the number of dependencies', cardinality(m.depends_on), 'dependencies'),
    pgaq_gate.check_limit(q.name,
      'the length of the exception queue''s name', length(m.exception_queue), 'name_length');

  -- 3. Naming an exception queue is a way to write to it.
  if m.exception_queue is not null then
    perform pgaq_private.check_named_exception_queue(q, m.exception_queue);
  end if;
  return true;
end $$;

-- JMS must give a body back to the letter, and jsonb keeps neither spacing nor the order of keys.
-- So the provider may send the exact form in `bytes`, beside the payload that everyone else reads.
create or replace function pgaq_private.has_exact_form(m pgaq.new_message)
returns boolean language sql immutable as $$
  select m.payload is not null and m.headers -> 'JMS_pgaq_exact' is not null
$$;

-- A producer needs the enqueue right on the exception queue that its message names, unless the
-- message would go there anyway.
create or replace function pgaq_private.check_named_exception_queue(
  q pgaq_private.queues, named text
) returns void language plpgsql stable as $$
begin
  if pgaq_private.exception_queue_for(q, named) <> pgaq_private.exception_queue_for(q, null) then
    perform pgaq_private.open_queue(named, 'enqueue');
  end if;
end $$;

-- Whether pgaq_private.check_message could find nothing wrong, and need not be called.
create or replace function pgaq_private.needs_no_check(q pgaq_private.queues, m pgaq.new_message)
returns boolean language sql stable as $$
  select coalesce(pgaq_private.is_small(m.payload), false) and q.payload_type <> 'bytea'::regtype
    and num_nonnulls(m.bytes, m.delay, m.expiration, m.correlation, m.headers,
      m.dedup_key, m.depends_on, m.exception_queue) = 0
    and (m.key is null or (not q.grouped and length(m.key) <= pgaq_gate.limit_of('key_length')))
$$;
