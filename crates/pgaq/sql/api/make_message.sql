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
  depends_on bigint[] default null
) returns pgaq.new_message language sql immutable as $$
  -- The last three fields, exception_queue, original_id and original_queue, are set by routes and
  -- by the Oracle layer.
  select row(
    payload, bytes, priority, delay, expiration, correlation, headers, recipients, key, dedup_key,
    depends_on, null, null, null)::pgaq.new_message
$$;

comment on function pgaq.make_message is $doc$
Builds a message for `enqueue_messages` from named parts.

Give `bytes` for a queue of `bytea`, and `payload` for any other. The rest are as in `enqueue`.
$doc$;
