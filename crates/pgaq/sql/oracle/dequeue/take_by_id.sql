-- A dequeue by msgid, which also reaches a message that is delayed, or processed and retained. It
-- never waits: it gives the message and the state that it had, or raises an error.
create or replace function pgaq_oracle.take_by_id(
  request pgaq_oracle.request, consumer_exists boolean, out messages pgaq.message[], out state int
) language plpgsql as $$
declare
  no_such_id constant bigint := 0;
  q constant pgaq_oracle.queue := request.queue;
  options constant dbms_aq.dequeue_options_t := request.options;
  wanted_id constant bigint := coalesce(pgaq_oracle.native_id(options.msgid), no_such_id);
  d pgaq_oracle.delivery;
begin
  -- 1. It is usually ready.
  if consumer_exists then
    messages := pgaq_oracle.take(request, null, 1, wanted_id, request.condition);
  end if;
  if cardinality(messages) > 0 then
    state := pgaq_oracle.state_when_ready(q);
    return;
  end if;

  -- 2. Find it in any state: this consumer's delivery, or else another's.
  select * into d from pgaq_oracle.deliveries_of(q.name, wanted_id) m
  where (options.correlation is null or (m.message).correlation like options.correlation)
    and (request.condition is null
      or pgaq_gate.matching(q.name, array[m.message], request.condition) <> '{}')
  order by (m.consumer = options.consumer_name and m.address is null) is true desc
  limit 1;
  if found and (d.consumer is distinct from options.consumer_name or d.address is not null) then
    perform pgaq_oracle.fail(25247,
      format('%s is not a recipient of that message in queue "%s"', options.consumer_name, q.name),
      'The view AQ$<queue table> shows its recipients.');
  end if;

  -- 3. A processed message is only read, and so is a delayed one under BROWSE.
  state := d.state;
  if state = dbms_aq.processed()
    or (state = dbms_aq.waiting() and options.dequeue_mode = dbms_aq.browse())
  then
    messages := pgaq_oracle.as_asked(request, pgaq_oracle.as_subscribed(request, array[d.message]));
  elsif state = dbms_aq.waiting() then
    messages := pgaq_oracle.take_delayed(request, wanted_id);
  end if;
  if coalesce(cardinality(messages), 0) = 0 then
    perform pgaq_oracle.fail(25263,
      format('no message in queue "%s" with message ID %s', q.name, sys.rawtohex(options.msgid)),
      'It has been dequeued, another transaction holds it, '
      'or it does not meet the correlation or condition.');
  end if;
end $$;

-- Removes a message that is not due, by making it due first. Null if somebody holds it.
create or replace function pgaq_oracle.take_delayed(request pgaq_oracle.request, id bigint)
returns pgaq.message[] language plpgsql as $$
declare
  queue constant text := (request.queue).name;
  options constant dbms_aq.dequeue_options_t := request.options;
  made_due boolean;
begin
  if options.dequeue_mode = dbms_aq.locked() then
    perform pgaq_oracle.unsupported(queue, 'LOCKED on a message that is not due',
      'Use BROWSE or REMOVE.');
  elsif pgaq_oracle.is_immediate(options.visibility) then
    -- Both steps must be in the one transaction that commits.
    request.options.visibility := null;
    return pgaq_oracle.autonomously(
      queue, format('(pgaq_oracle.take_by_id(%L, true)).messages', request), null::pgaq.message[]);
  end if;
  made_due := pgaq.expedite(queue, id, options.consumer_name);
  return case when made_due then pgaq_oracle.take(request, null, 1, id, null) end;
end $$;
