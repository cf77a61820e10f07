-- One look at a queue, in the request's mode and visibility. Whatever can fail happens in here, and
-- so before an IMMEDIATE dequeue commits.
create or replace function pgaq_oracle.take(
  request pgaq_oracle.request, start pgaq_oracle.position, wanted int, id bigint, condition text
) returns pgaq.message[] language plpgsql as $$
declare
  queue constant text := (request.queue).name;
  options constant dbms_aq.dequeue_options_t := request.options;
  taken pgaq.message[];
begin
  if options.dequeue_mode = dbms_aq.browse() then
    taken := pgaq_oracle.as_subscribed(request, array(
      select m from pgaq.browse(queue, wanted, options.consumer_name, options.correlation, id,
        condition, start.after, start.after_priority) m));
  elsif pgaq_oracle.is_immediate(options.visibility) then
    -- The other connection only looks. If it waited, a cancelled call could leave it to take a
    -- message.
    request.options.visibility := null;
    return pgaq_oracle.autonomously(queue,
      format('pgaq_oracle.take(%L, null, %s, %L, %L)', request, wanted, id, condition), taken);
  elsif options.dequeue_mode = dbms_aq.locked() then
    taken := pgaq_oracle.lock_next(queue, options, start, wanted, id, condition);
  else
    taken := array(
      select m from pgaq.dequeue(
        queue, wanted, options.consumer_name, '0', options.correlation, id, condition) m);
  end if;
  return pgaq_oracle.as_asked(request, taken);
end $$;

-- Locks the messages that follow `start`. Locking from the head would find this transaction's own
-- locked messages again, so each is found by browsing, and then locked by its id if it is free.
create or replace function pgaq_oracle.lock_next(
  queue text, options dbms_aq.dequeue_options_t, start pgaq_oracle.position, wanted int,
  id bigint, condition text
) returns pgaq.message[] language plpgsql as $$
declare
  seen pgaq.message;
  locked pgaq.message[] := '{}'::pgaq.message[];
begin
  while cardinality(locked) < wanted loop
    select * into seen
    from pgaq.browse(queue, 1, options.consumer_name, options.correlation, id, condition,
      start.after, start.after_priority);
    exit when not found;
    locked := locked
      || array(select m from pgaq.lock_messages(queue, 1, options.consumer_name, id => seen.id) m);
    start.after := seen.id;
    start.after_priority := seen.priority;
  end loop;
  return locked;
end $$;

-- Stored messages after their subscriber's transformation, which pgaq applies only to those that it
-- hands over.
create or replace function pgaq_oracle.as_subscribed(
  request pgaq_oracle.request, messages pgaq.message[]
) returns pgaq.message[] language sql as $$
  select case
    when (request).queue.multiple_consumers then pgaq_oracle.transform_all(
      pgaq_oracle.transformation_for((request).queue, (request).options.consumer_name), messages)
    else messages
  end
$$;

-- Messages after the options' transformation, fit for the caller's variable.
create or replace function pgaq_oracle.as_asked(
  request pgaq_oracle.request, messages pgaq.message[]
) returns pgaq.message[] language plpgsql as $$
begin
  if not pgaq_oracle.wants_payload(request.options) then
    return messages;
  end if;
  if (request.options).transformation <> '' then
    messages := pgaq_oracle.transform_all(
      pgaq_oracle.transformation((request.options).transformation), messages);
  end if;
  if request.given <> (request.queue).payload_type then
    messages := pgaq_oracle.as_jms_kind((request.queue).name, request.given, messages);
  end if;
  return messages;
end $$;
