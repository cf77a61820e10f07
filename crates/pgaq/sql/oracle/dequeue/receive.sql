-- The general path of a dequeue: up to `wanted` messages, as the options say, for a variable of
-- type `given`. It waits for the first, and raises 25228 if none comes in time.
create or replace function pgaq_oracle.receive(
  q pgaq_oracle.queue, options dbms_aq.dequeue_options_t, wanted int, given regtype,
  out messages pgaq.message[], out state int
) language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  deadline timestamptz;
  start pgaq_oracle.position;
  condition text;
  request pgaq_oracle.request;
  t pgaq_oracle.transformations;
  arriving regtype := q.payload_type;
begin
  -- 1. Work out what is asked.
  options := pgaq_oracle.checked_dequeue_options(q, options);
  start := pgaq_oracle.navigate(q, options);
  if options.deq_condition <> '' then
    condition := pgaq_oracle.native_condition(q, options.deq_condition);
  end if;
  request := row(q, options, condition, given);
  if options.transformation <> '' then
    t := pgaq_oracle.transformation(options.transformation);
  end if;
  state := pgaq_oracle.state_when_ready(q);

  loop
    -- 2. Check the types before anything is taken. `arriving` is null while the consumer does not
    -- exist, which is no error: a later message may name it as a recipient.
    if q.multiple_consumers then
      arriving := pgaq_oracle.type_received_by(q, options.consumer_name);
    end if;
    if pgaq_oracle.wants_payload(options) and (t.name is not null or given <> arriving) then
      perform pgaq_oracle.check_payload_type(q.name, t.from_type, arriving);
      perform pgaq_oracle.check_payload_type(q.name, coalesce(t.to_type, arriving), given);
    end if;

    -- 3. Look once.
    if options.msgid is not null then
      select * into messages, state
      from pgaq_oracle.take_by_id(request, consumer_exists => arriving is not null);
    elsif arriving is not null and pgaq_oracle.goes_by_groups(request) then
      messages := pgaq_oracle.take_from_group(request, start, wanted);
    elsif arriving is not null then
      messages := pgaq_oracle.take(request, start, wanted, null, condition);
    end if;
    exit when cardinality(messages) > 0;

    -- 4. A browse that may wait starts again from the head. Then it waits, as the others do.
    if start.after is not null and options.wait <> dbms_aq.no_wait() then
      start.after := null;
      continue;
    end if;
    deadline := coalesce(deadline, pgaq_oracle.deadline(q.name, options.wait));
    if not pgaq_gate.pause(started, deadline) then
      perform pgaq_oracle.fail(25228,
        format('timeout or end-of-fetch during message dequeue from "%s"', q.name),
        'No message was ready. Catch this with: exception when sqlstate ''25228''.');
    end if;
  end loop;

  perform pgaq_oracle.remember_position(q, options, messages[cardinality(messages)]);
end $$;

-- The state that Oracle gives a message which can be dequeued.
create or replace function pgaq_oracle.state_when_ready(q pgaq_oracle.queue)
returns int language sql immutable as $$
  select case q.kind when 'exception' then dbms_aq.expired() else dbms_aq.ready() end
$$;

-- A browse, and a dequeue by correlation or condition, pay no heed to groups.
create or replace function pgaq_oracle.goes_by_groups(request pgaq_oracle.request)
returns boolean language sql immutable as $$
  select (request).queue.grouped
    and (request).options.dequeue_mode <> dbms_aq.browse()
    and (request).options.correlation is null
    and (request).condition is null
$$;
