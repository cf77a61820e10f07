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
  wait interval default '0',
  tenant text default null,
  run_at timestamptz default null,
  max_attempts int default null,
  unique_key text default null,
  on_conflict text default 'skip',
  run_after text default 'processed'
) returns bigint language plpgsql as $$
declare
  stored record;
begin
  -- A value of the right type is valid already, so it need not be read back from its JSON.
  perform pgaq_gate.require_payload_type(queue, pg_typeof(payload));
  stored := pgaq_gate.stored_form(payload);
  return (pgaq_gate.put(queue,
    array[pgaq.make_message(stored.payload, stored.bytes, priority, delay, expiration, correlation,
      headers, recipients, key, dedup_key, depends_on,
      tenant, run_at, max_attempts, unique_key, on_conflict, run_after)],
    source, source_seq, wait, typed => true))[1];
end $$;

comment on function pgaq.enqueue_value is $doc$
Adds a value of the queue's own payload type, and gives its id, or null for a duplicate.

`payload_as` gives a consumer the very same value. The other parameters, the right and the errors
are those of `enqueue`. A value of any other type raises `AQ005`.
$doc$;
