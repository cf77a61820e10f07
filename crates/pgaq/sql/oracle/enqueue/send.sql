-- The general path of an enqueue: adds messages whose payloads are of type `given`, as the options
-- say, and gives their ids.
create or replace function pgaq_oracle.send(
  q pgaq_oracle.queue, options dbms_aq.enqueue_options_t, given regtype,
  messages pgaq.new_message[]
) returns bigint[] language plpgsql as $$
declare
  t pgaq_oracle.transformations;
  origin constant jsonb := case when q.multiple_consumers then pgaq_oracle.origin(q.name) end;
begin
  -- 1. Check the queue and the options.
  if q.kind = 'exception' then
    perform pgaq_oracle.fail(25206, format('"%s" is an exception queue', q.name),
      'Enqueue to a normal queue.');
  elsif not q.enqueue_enabled then
    perform pgaq_oracle.fail(25207, format('queue "%s" is disabled for enqueue', q.name),
      'Start it with dbms_aqadm.start_queue.');
  elsif not pgaq_oracle.has_default_options(options) then
    perform pgaq_oracle.check_enqueue_options(q.name, options);
  end if;

  -- 2. Bring the payloads to the queue's type, and say where those that may travel began.
  if options.transformation <> '' then
    t := pgaq_oracle.transformation(options.transformation);
    perform pgaq_oracle.check_payload_type(q.name, t.from_type, given);
    given := t.to_type;
    for i in 1..cardinality(messages) loop
      messages[i].payload := pgaq_oracle.transform(t, messages[i].payload);
      messages[i].bytes := null;
    end loop;
  end if;
  if given <> q.payload_type then
    perform pgaq_oracle.check_payload_type(q.name, q.payload_type, given);
    messages := pgaq_oracle.as_general_jms(given, messages);
  end if;

  for i in 1..case when origin is null then 0 else cardinality(messages) end loop
    messages[i].headers := jsonb_build_object(
      'aq', coalesce(messages[i].headers -> 'aq', '{}') || jsonb_build_object('origin', origin));
  end loop;

  -- 3. Enqueue them. An IMMEDIATE call is a group of its own, which ends here.
  if not pgaq_oracle.is_immediate(options.visibility) then
    return pgaq_oracle.put(q, messages);
  elsif q.grouped then
    perform pgaq_oracle.save_group_leader(q.id, is_immediate => true, leader => null);
  end if;
  return pgaq_oracle.autonomously(
    q.name, format('pgaq_oracle.put(%L, %L)', q, messages), null::bigint[]);
end $$;

create or replace function pgaq_oracle.check_enqueue_options(
  queue text, options dbms_aq.enqueue_options_t
) returns void language plpgsql as $$
begin
  if options.sequence_deviation is not null or options.relative_msgid is not null then
    perform pgaq_oracle.unsupported(queue, 'sequence_deviation',
      'Use a priority, and a queue table sorted by it.');
  end if;
  perform pgaq_oracle.check_visibility(queue, options.visibility);
  perform pgaq_oracle.check_persistent(queue, options.delivery_mode);
end $$;

-- The payloads came from values of the queue's type, so they need no second check.
create or replace function pgaq_oracle.put(q pgaq_oracle.queue, messages pgaq.new_message[])
returns bigint[] language plpgsql as $$
begin
  -- A handler costs a subtransaction, and only a queue with subscribers can lack a recipient.
  if not q.multiple_consumers then
    return pgaq_gate.put(q.name, messages, null, null, '0', typed => true);
  end if;
  begin
    return pgaq_gate.put(q.name, messages, null, null, '0', typed => true);
  exception when sqlstate 'AQ011' then
    perform pgaq_oracle.fail(24033, format('no recipients for the message in queue "%s"', q.name),
      'Add a subscriber whose rule accepts it, or give it a recipient_list.');
    return null;
  end;
end $$;
