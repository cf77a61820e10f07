-- Folded into a constant wherever it is called with one.
create or replace function pgaq_gate.limit_of(name text) returns int
language sql immutable as $$
  select case name
    when 'payload_bytes' then 16777216
    when 'headers_bytes' then 65536
    when 'json_depth' then 100
    when 'batch_size' then 10000
    when 'name_length' then 200
    when 'correlation_length' then 512
    when 'key_length' then 512
    when 'consumers' then 1024
    when 'dependencies' then 10000
    when 'keys_in_a_batch' then 500
    when 'locks_in_a_batch' then 256
    when 'error_length' then 8000
  end
$$;
