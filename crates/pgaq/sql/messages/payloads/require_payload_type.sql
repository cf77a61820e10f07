-- Refuses a payload of the type `given` unless that is the queue's.
create or replace function pgaq_gate.require_payload_type(queue text, given regtype) returns void
language plpgsql stable as $$
declare
  wanted constant regtype := pgaq_gate.payload_type_of(queue);
begin
  if given <> wanted then
    perform pgaq_gate.refuse_payload_type(queue, wanted, given);
  end if;
end $$;

create or replace function pgaq_gate.refuse_payload_type(queue text, wanted regtype, given regtype)
returns void language plpgsql stable as $$
begin
  raise exception 'queue "%" holds %, not %', queue, wanted, given
    using errcode = 'AQ005', hint = 'Use enqueue for JSON, enqueue_bytes for bytes, or '
      'enqueue_value for a value of the queue''s type.';
end $$;
