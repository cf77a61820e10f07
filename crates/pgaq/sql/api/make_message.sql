create or replace function pgaq.make_message(
  payload jsonb default null,
  bytes bytea default null,
  priority int default null,
  delay interval default null,
  expiration interval default null,
  correlation text default null,
  headers jsonb default null,
  recipients text[] default null,
  key text default null,
  dedup_key text default null,
  depends_on bigint[] default null,
  tenant text default null,
  run_at timestamptz default null,
  max_attempts int default null,
  unique_key text default null,
  on_conflict text default null,
  run_after text default null
) returns pgaq.new_message language sql stable as $$
  -- The fields exception_queue, original_id and original_queue are set by routes and by the Oracle
  -- layer.
  select row(
    payload, bytes, priority, delay, expiration, correlation,
    case
      when 0 = num_nonnulls(tenant, run_at, max_attempts, unique_key,
        nullif(on_conflict, 'skip'), nullif(run_after, 'processed'))
      then headers
      else pgaq_gate.pack_job_options(
        headers, tenant, run_at, max_attempts, unique_key, on_conflict, run_after)
    end,
    recipients, key, dedup_key, depends_on, null, null, null)::pgaq.new_message
$$;

comment on function pgaq.make_message is $doc$
Builds a message for `enqueue_messages` from named parts.

Give `bytes` for a queue of `bytea`, and `payload` for any other. The rest are as in `enqueue`.

Those from `tenant` on have no field in `new_message`. They travel in its `headers`, under the
reserved name `pgaq:options`, which is taken off again when the message is enqueued.
$doc$;
