create or replace function pgaq.limits() returns table (name text, value int)
language sql immutable as $$
  select l, pgaq_gate.limit_of(l) from unnest(array['payload_bytes', 'headers_bytes', 'json_depth', 'batch_size', 'name_length',
    'correlation_length', 'key_length', 'consumers', 'dependencies', 'keys_in_a_batch', 'locks_in_a_batch', 'error_length']) l
$$;
comment on function pgaq.limits is 'The limits that pgaq enforces';
