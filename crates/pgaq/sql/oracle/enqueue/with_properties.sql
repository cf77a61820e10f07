-- A message with Oracle's properties. pgaq_oracle.properties_of is the way back.
create or replace function pgaq_oracle.with_properties(
  q pgaq_oracle.queue, options dbms_aq.enqueue_options_t, m pgaq.new_message,
  p dbms_aq.message_properties_t
) returns pgaq.new_message language plpgsql as $$
begin
  -- 1. The properties that most messages stop at. A ring has no priorities.
  if q.grouped then
    p := pgaq_oracle.follow_leader(q, pgaq_oracle.is_immediate(options.visibility), p);
  end if;
  m.priority := coalesce(
    p.priority, case when q.kind in ('queue', 'exception') then pgaq_oracle.default_priority() end,
    0);
  m.correlation := nullif(p.correlation, '');
  if pgaq_oracle.has_plain_properties(p) then
    return m;
  end if;

  -- 2. The others that pgaq has too.
  perform pgaq_oracle.check_properties(q.name, p);
  p.delay := nullif(p.delay, dbms_aq.no_delay());
  p.expiration := nullif(p.expiration, dbms_aq.never());
  p.exception_queue := nullif(p.exception_queue, '');
  m.delay := make_interval(secs => p.delay);
  m.expiration := make_interval(secs => p.expiration);
  if p.exception_queue is not null then
    m.exception_queue := pgaq_oracle.native_queue_name(p.exception_queue);
  end if;

  -- 3. The recipients. An address may need a new route, which an IMMEDIATE enqueue would not see if
  -- this transaction made it.
  if pgaq_oracle.is_immediate(options.visibility)
    and exists (select from unnest(p.recipient_list) where address <> '')
  then
    m.recipients := pgaq_oracle.autonomously(
      q.name, format('pgaq_oracle.recipients(%L, %L)', q, p.recipient_list), m.recipients);
  elsif cardinality(p.recipient_list) > 0 then
    m.recipients := pgaq_oracle.recipients(q, p.recipient_list);
  end if;

  -- 4. Those that pgaq lacks, or changes on a retry, travel in the header "aq".
  m.headers := (
    select jsonb_build_object('aq', jsonb_object_agg(key, value))
    from jsonb_each(jsonb_build_object(
      'delay', p.delay, 'expiration', p.expiration, 'exception_queue', p.exception_queue,
      'sender_id', p.sender_id, 'user_property', p.user_property))
    where value <> 'null'
    having count(*) > 0);
  return m;
end $$;

create or replace function pgaq_oracle.check_properties(queue text, p dbms_aq.message_properties_t)
returns void language plpgsql as $$
begin
  if p.delay < dbms_aq.no_delay() then
    perform pgaq_oracle.fail(25203, format('queue "%s": delay is %s', queue, p.delay),
      'Give seconds, or dbms_aq.no_delay().');
  elsif p.expiration < dbms_aq.never() then
    perform pgaq_oracle.fail(25209, format('queue "%s": expiration is %s', queue, p.expiration),
      'Give seconds, or dbms_aq.never().');
  elsif p.signature is not null then
    perform pgaq_oracle.unsupported(queue, 'a signature', 'Carry it in the payload.');
  elsif p.delivery_mode <> dbms_aq.persistent() then
    perform pgaq_oracle.check_persistent(queue, p.delivery_mode);
  end if;
end $$;

-- The first message of a group, its leader, sets the priority, delay and expiration of them all.
create or replace function pgaq_oracle.follow_leader(
  q pgaq_oracle.queue, is_immediate boolean, p dbms_aq.message_properties_t
) returns dbms_aq.message_properties_t language plpgsql as $$
declare
  leader constant int[] := pgaq_oracle.group_leader(q.id, is_immediate);
begin
  if leader is null then
    perform pgaq_oracle.save_group_leader(
      q.id, is_immediate, array[p.priority, p.delay, p.expiration]);
  else
    p.priority := leader[1];
    p.delay := leader[2];
    p.expiration := leader[3];
  end if;
  return p;
end $$;
