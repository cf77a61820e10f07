-- Takes, locks or browses up to `array_size` messages. It is a procedure for the reason given at
-- dbms_aq.enqueue_array. `payload_array` is anyelement since anyarray would lose a domain's type,
-- and PL/pgSQL would then not write to the caller's variable.
create or replace procedure dbms_aq.dequeue_array(
  queue_name text,
  dequeue_options dbms_aq.dequeue_options_t,
  array_size numeric,
  inout message_properties_array dbms_aq.message_properties_array_t,
  inout payload_array anyelement,
  inout msgid_array dbms_aq.msgid_array_t,
  inout result anycompatible
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  received record;
begin
  perform 'PRAGMA:disable:check';  -- plpgsql_check cannot know that payload_array is an array.
  perform pgaq_gate.check_batch_size(q.name, array_size::int);
  if dequeue_options.msgid is not null then
    perform pgaq_oracle.unsupported(q.name, 'an array dequeue by msgid', 'Use dbms_aq.dequeue.');
  end if;

  received := pgaq_oracle.receive(q, dequeue_options, array_size::int, pg_typeof(payload_array[1]));
  select array_agg(pgaq_oracle.properties_of(m, received.state)),
    array_agg(pgaq_oracle.msgid(m.id, m.original_id, m.headers)),
    count(*)
  into message_properties_array, msgid_array, result
  from unnest(received.messages) m;
  payload_array := array(
    select case
      when pgaq_oracle.wants_payload(dequeue_options) then pgaq_oracle.unpack(payload_array[1], m)
    end
    from unnest(received.messages) m);
end $$;

-- The call succeeds or fails whole, so `error_array` comes back empty.
create or replace procedure dbms_aq.dequeue_array(
  queue_name text,
  dequeue_options dbms_aq.dequeue_options_t,
  array_size numeric,
  inout message_properties_array dbms_aq.message_properties_array_t,
  inout payload_array anyelement,
  inout msgid_array dbms_aq.msgid_array_t,
  inout error_array dbms_aq.error_array_t,
  inout result anycompatible
) language plpgsql as $$
begin
  call dbms_aq.dequeue_array(
    queue_name, dequeue_options, array_size, message_properties_array, payload_array,
    msgid_array, result);
  error_array := dbms_aq.error_array_t();
end $$;
