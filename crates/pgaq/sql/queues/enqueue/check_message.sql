-- Whether pgaq_private.check_message could find nothing wrong, and need not be called.
create or replace function pgaq_private.is_unremarkable(q pgaq_private.queues, m pgaq.new_message) returns boolean
language sql stable as $$
  select coalesce(pgaq_private.is_small(m.payload), false) and q.payload_type <> 'bytea'::regtype
    and num_nonnulls(m.bytes, m.delay, m.expiration, m.correlation, m.headers, m.key, m.dedup_key, m.depends_on, m.exception_queue) = 0
$$;

create or replace function pgaq_private.check_message(q pgaq_private.queues, m pgaq.new_message) returns boolean
language plpgsql stable as $$
begin
  if (m.payload is not null and q.payload_type = 'bytea'::regtype) or (m.bytes is not null and q.payload_type = 'jsonb'::regtype) then
    perform pgaq_gate.require_payload_type(q.name, case q.payload_type when 'bytea'::regtype then 'jsonb' else 'bytea' end::regtype);
  end if;
  perform pgaq_private.check_content(q.name, m.payload, m.bytes, m.correlation, m.headers);
  if num_nonnulls(m.delay, m.expiration, m.key, m.dedup_key, m.depends_on, m.exception_queue) = 0 then
    return true;
  elsif q.grouped and (m.key is not null or m.depends_on <> '{}') then
    raise exception 'queue "%" is grouped, so its messages take no key and no dependencies', q.name
      using errcode = 'AQ016', hint = 'Use a queue that is not grouped.';
  end if;
  perform pgaq_gate.check_duration(q.name, 'delay', m.delay), pgaq_gate.check_duration(q.name, 'expiration', m.expiration),
    pgaq_gate.check_limit(q.name, 'the key''s length', greatest(length(m.key), length(m.dedup_key)), 'key_length'),
    pgaq_gate.check_limit(q.name, 'the number of dependencies', cardinality(m.depends_on), 'dependencies'),
    pgaq_gate.check_limit(q.name, 'the length of the exception queue''s name', length(m.exception_queue), 'name_length');
  if m.exception_queue is not null then
    perform pgaq_private.open_queue(e.name, 'enqueue') from pgaq_private.queues e
    where e.id = nullif(pgaq_private.exception_queue_for(q, m.exception_queue), pgaq_private.exception_queue_for(q, null));
  end if;
  return true;
end $$;
