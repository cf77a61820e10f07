-- Adds a message.
create or replace procedure dbms_aq.enqueue(
  queue_name text,
  enqueue_options dbms_aq.enqueue_options_t,
  message_properties dbms_aq.message_properties_t,
  payload anyelement,
  inout msgid bytea
) language plpgsql as $$
declare
  m constant pgaq.new_message := pgaq_oracle.pack(payload);
  q pgaq_oracle.queue;
  id bigint;
begin
  -- 1. The fast path gives null for anything unusual. A simple name spares it a catalog lookup.
  if pgaq_oracle.has_default_options(enqueue_options)
    and pgaq_oracle.has_plain_properties(message_properties)
  then
    id := pgaq_gate.enqueue_typed(
      case
        when pgaq_oracle.is_simple_name(queue_name) then lower(queue_name)
        else (pgaq_oracle.open_queue(queue_name)).name
      end,
      pgaq_oracle.stored_type(pg_typeof(payload)), m.payload, m.bytes,
      coalesce(message_properties.priority, pgaq_oracle.default_priority()),
      nullif(message_properties.correlation, ''));
  end if;

  -- 2. The general path does the rest, and says what is wrong in Oracle's terms.
  if id is null then
    q := pgaq_oracle.open_queue(queue_name);
    id := (pgaq_oracle.send(
      q, enqueue_options, pg_typeof(payload),
      array[pgaq_oracle.with_properties(q, enqueue_options, m, message_properties)]))[1];
  end if;
  msgid := pgaq_oracle.msgid(id);
end $$;

-- A null or a literal has no type of its own, and so lands here. It is read as the queue's type.
create or replace procedure dbms_aq.enqueue(
  queue_name text,
  enqueue_options dbms_aq.enqueue_options_t,
  message_properties dbms_aq.message_properties_t,
  payload text,
  inout msgid bytea
) language plpgsql as $$
declare
  type constant regtype := (pgaq_oracle.open_queue(queue_name)).payload_type;
  typed_payload constant text := case type
    when 'bytea'::regtype then 'sys.hextoraw($4)'
    when 'pgaq_oracle.xml_payload'::regtype then '$4::xml'
    else '$4::' || type::text
  end;
begin
  execute format('call dbms_aq.enqueue($1, $2, $3, %s, null)', typed_payload) into msgid
  using queue_name, enqueue_options, message_properties, payload;
end $$;
