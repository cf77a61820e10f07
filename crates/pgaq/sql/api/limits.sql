create or replace function pgaq.limits() returns table (name text, value int)
language sql immutable as $$
  select name, pgaq_gate.limit_of(name)
  from unnest(array[
    'payload_bytes', 'headers_bytes', 'json_depth', 'batch_size', 'name_length',
    'correlation_length', 'key_length', 'consumers', 'dependencies', 'keys_in_a_batch',
    'locks_in_a_batch', 'error_length', 'batch_bytes', 'rate_limit',
    'consumers_with_rate_limit', 'places_in_a_batch', 'places_in_a_transaction']) name
$$;

comment on function pgaq.limits is $doc$
Lists the limits that pgaq enforces.

Sizes are in bytes before compression, and lengths in characters. A call that would pass a limit
raises `AQ007`, but an error's text is cut to `error_length`, and a dequeue stops at
`keys_in_a_batch` or `batch_bytes`. Under a limit on running messages it also stops at
`places_in_a_batch` and `places_in_a_transaction`.
$doc$;
