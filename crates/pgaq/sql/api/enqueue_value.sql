create or replace function pgaq.enqueue_value(
  queue text,
  payload anyelement,
  priority int default 0,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  dedup_key text default null,
  depends_on bigint[] default null,
  source text default null,
  source_seq bigint default null,
  wait interval default '0'
) returns bigint language plpgsql as $$
declare
  stored record;
begin
  perform pgaq_gate.require_payload_type(queue, pg_typeof(payload));
  stored := pgaq_gate.stored_form(payload);
  return (pgaq_gate.put(queue, array[row(stored.payload, stored.bytes, priority, delay, expiration, correlation, headers, recipients,
    key, dedup_key, depends_on, null, null, null)::pgaq.new_message], source, source_seq, wait, typed => true))[1];
end $$;
comment on function pgaq.enqueue_value is 'enqueue for a value of the queue''s own payload type';
