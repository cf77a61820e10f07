create or replace function pgaq.payload_as(model anyelement, message pgaq.message)
returns anyelement language plpgsql stable as $$
declare
  result alias for $0;
begin
  -- The assignments are dynamic because each is valid for only some of the types of `model`.
  if pg_typeof(model) in ('bytea'::regtype, 'jsonb'::regtype) then
    execute format(
      'select ($1).%s', case pg_typeof(model) when 'bytea'::regtype then 'bytes' else 'payload' end)
    into result using message;
  elsif message.bytes is not null and message.headers -> 'JMS_pgaq_exact' is null then
    -- A composite that JSON cannot hold exactly has its literal too; see pgaq_gate.stored_form.
    -- The bytes that JMS sends beside JSON are no literal; see pgaq_private.has_exact_form.
    execute format('select ($1::%s).*', pg_typeof(model))
    into result using convert_from(message.bytes, 'UTF8');
  elsif jsonb_typeof(message.payload) <> 'null' then
    result := jsonb_populate_record(result, message.payload);
  end if;
  return result;
end $$;

comment on function pgaq.payload_as is $doc$
Gives a message's payload as a value of its queue's payload type.

`model` only names the type, as in `pgaq.payload_as(null::invoice, message)`.
$doc$;
