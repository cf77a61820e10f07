-- Takes, locks or browses a message. Raises SQLSTATE 25228 if none comes in time.
create or replace procedure dbms_aq.dequeue(
  queue_name text,
  dequeue_options dbms_aq.dequeue_options_t,
  inout message_properties dbms_aq.message_properties_t,
  inout payload anyelement,
  inout msgid bytea
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  consumer text;
  received record;
  m pgaq.message;
  state int := dbms_aq.ready();
begin
  -- 1. The fast path: take the first message, into a variable of the queue's own type.
  if pgaq_oracle.is_plain_dequeue(q, dequeue_options)
    and pgaq_oracle.stored_type(pg_typeof(payload)) = q.payload_type
  then
    if not q.multiple_consumers then
      m := (pgaq_gate.dequeue_plain(q.name))[1];
    else
      consumer := pgaq_oracle.fold(dequeue_options.consumer_name);
      if pgaq_oracle.type_received_by(q, consumer) = q.payload_type then
        select * into m from pgaq.dequeue(q.name, 1, consumer);
      end if;
    end if;
  end if;

  -- 2. The general path does everything else, and waits.
  if m.id is null then
    received := pgaq_oracle.receive(q, dequeue_options, 1, pg_typeof(payload));
    m := received.messages[1];
    state := received.state;
  end if;

  -- 3. Give the message in Oracle's form.
  message_properties := pgaq_oracle.properties_of(m, state);
  payload := case
    when pgaq_oracle.wants_payload(dequeue_options) then pgaq_oracle.unpack(payload, m)
  end;
  msgid := pgaq_oracle.msgid(m.id, m.original_id, m.headers);
end $$;
