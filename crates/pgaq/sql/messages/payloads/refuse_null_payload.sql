-- SQL null is nearly always a mistake in the producer's query, so it is no payload.
create or replace function pgaq_gate.refuse_null_payload(queue text) returns void
language plpgsql as $$
begin
  raise exception 'queue "%": the payload is SQL null', queue
    using errcode = 'AQ005', hint = 'For a message without content, pass the JSON value ''null''.';
end $$;
