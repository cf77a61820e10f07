-- Adds the first `array_size` payloads. In Oracle this is a function, but a PostgreSQL function
-- cannot write to its caller's variables. So it is a procedure, and the count is `result`.
--
-- PL/pgSQL writes an INOUT argument only if it has the parameter's very type. That is why `result`
-- is anycompatible: it takes a variable of any numeric type.
create or replace procedure dbms_aq.enqueue_array(
  queue_name text,
  enqueue_options dbms_aq.enqueue_options_t,
  array_size numeric,
  message_properties_array dbms_aq.message_properties_t[],
  payload_array anyarray,
  inout msgid_array dbms_aq.msgid_array_t,
  inout result anycompatible
) language plpgsql as $$
declare
  q constant pgaq_oracle.queue := pgaq_oracle.open_queue(queue_name);
  payload_count constant int := coalesce(cardinality(payload_array), 0);
  messages pgaq.new_message[];
  ids bigint[];
begin
  perform pgaq_gate.check_batch_size(q.name, array_size::int);
  if array_size > payload_count then
    raise exception 'queue "%": array_size is %, and there are % payloads',
      q.name, array_size, payload_count
      using errcode = 'AQ006', hint = 'Pass the number of payloads to enqueue.';
  end if;

  -- In FROM, unnest would spread a composite over columns. A subscript would walk the array from
  -- its start for each element.
  messages := array(
    select pgaq_oracle.with_properties(q, enqueue_options, pgaq_oracle.pack(payload), properties)
    from (
      select unnest(payload_array) as payload, unnest(message_properties_array) as properties) given
    limit array_size);
  ids := pgaq_oracle.send(q, enqueue_options, pg_typeof(payload_array[1]), messages);
  msgid_array := array(select pgaq_oracle.msgid(id) from unnest(ids) id);
  result := cardinality(msgid_array);
end $$;

-- The call succeeds or fails whole, so `error_array` comes back empty.
create or replace procedure dbms_aq.enqueue_array(
  queue_name text,
  enqueue_options dbms_aq.enqueue_options_t,
  array_size numeric,
  message_properties_array dbms_aq.message_properties_t[],
  payload_array anyarray,
  inout msgid_array dbms_aq.msgid_array_t,
  inout error_array dbms_aq.error_array_t,
  inout result anycompatible
) language plpgsql as $$
begin
  call dbms_aq.enqueue_array(
    queue_name, enqueue_options, array_size, message_properties_array, payload_array,
    msgid_array, result);
  error_array := dbms_aq.error_array_t();
end $$;
