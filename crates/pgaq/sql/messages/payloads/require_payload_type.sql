create or replace function pgaq_gate.payload_type_of(queue text) returns regtype
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  return (pgaq_private.open_queue(queue, 'enqueue')).payload_type;
end $$;

create or replace function pgaq_gate.require_payload_type(queue text, given regtype) returns void
language plpgsql stable as $$
declare
  wanted constant regtype := pgaq_gate.payload_type_of(queue);
begin
  if given <> wanted then
    raise exception 'queue "%" holds %, not %', queue, wanted, given
      using errcode = 'AQ005', hint = 'Use enqueue for JSON, enqueue_bytes for bytes, or enqueue_value for a value of the queue''s type.';
  end if;
end $$;
