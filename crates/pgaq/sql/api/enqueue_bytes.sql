create or replace function pgaq.enqueue_bytes(
  queue text,
  payload bytea,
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
begin
  perform pgaq_gate.require_payload_type(queue, 'bytea');
  return (pgaq_gate.put(queue,
    array[pgaq.make_message(null, payload, priority, delay, expiration, correlation, headers,
      recipients, key, dedup_key, depends_on,
      tenant, run_at, max_attempts, unique_key, on_conflict, run_after)],
    source, source_seq, wait, typed => true))[1];
end $$;

comment on function pgaq.enqueue_bytes is $doc$
Adds a message to a queue of `bytea`, and gives its id, or null for a duplicate.

A consumer finds the payload in the message's column `bytes`. The other parameters, the right and
the errors are those of `enqueue`.
$doc$;
