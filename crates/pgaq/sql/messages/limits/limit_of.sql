-- Every limit, by name. The planner folds a call with a constant into a constant, so it costs
-- nothing. pgaq.limits lists the same names.
create or replace function pgaq_gate.limit_of(name text) returns int
language sql immutable as $$
  select case name
    -- Fifty of the largest payloads fit in one array, which holds at most 1 GB.
    when 'payload_bytes' then 16 * 1024 * 1024
    when 'headers_bytes' then 64 * 1024
    -- JSON parsers, PostgreSQL's and the clients', recurse, and refuse a value that is too deep.
    when 'json_depth' then 100
    when 'batch_size' then 10000
    -- A batch that is read ends with the message that passes this. No value can pass 1 GB.
    when 'batch_bytes' then 128 * 1024 * 1024
    -- These three are indexed, and must fit an index entry at four bytes a character.
    when 'name_length' then 200
    when 'correlation_length' then 512
    when 'key_length' then 512
    when 'consumers' then 1024
    when 'dependencies' then 10000
    -- Each key, and each message of pgaq.lock_messages, takes a place in shared memory.
    when 'keys_in_a_batch' then 500
    when 'locks_in_a_batch' then 256
    -- A message under a limit on running messages takes up to three.
    when 'places_in_a_batch' then 250
    when 'places_in_a_transaction' then 1000
    -- A rate limit's counts have 21 bits. Each consumer's are 33 sequences, and making those takes
    -- as many places in the server's lock table.
    when 'rate_limit' then 2000000
    when 'consumers_with_rate_limit' then 100
    -- A longer error is cut, not refused.
    when 'error_length' then 8000
  end
$$;
