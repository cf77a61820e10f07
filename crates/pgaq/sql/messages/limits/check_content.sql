-- A payload this small is within every limit, so the fast paths need not look closer.
create or replace function pgaq_private.is_small(payload jsonb) returns boolean
language sql stable as $$ select pg_column_size(payload) < 500 $$;

create or replace function pgaq_private.check_content(queue text, payload jsonb, bytes bytea, correlation text, headers jsonb)
returns void language plpgsql stable as $$
declare
  too_deep constant jsonpath := 'strict $.**{100} ? (@.type() == "array" || @.type() == "object")'::jsonpath;
  -- `#> '{}'` measures a value read from a table as it is, not compressed.
  size constant int := greatest(pg_column_size(payload #> '{}'), octet_length(bytes));
begin
  if size > pgaq_gate.limit_of('payload_bytes') or headers is not null or correlation is not null then
    perform pgaq_gate.check_limit(queue, 'the payload''s size in bytes', size, 'payload_bytes'),
      pgaq_gate.check_limit(queue, 'the headers'' size in bytes', pg_column_size(headers #> '{}'), 'headers_bytes'),
      pgaq_gate.check_limit(queue, 'the correlation''s length', length(correlation), 'correlation_length');
  end if;
  if jsonb_typeof(headers) <> 'object' then
    raise exception 'queue "%": headers are a JSON %', queue, jsonb_typeof(headers)
      using errcode = 'AQ006', hint = 'Headers are a JSON object.';
  elsif payload @? too_deep or headers @? too_deep then
    raise exception 'queue "%": JSON is nested past the limit of % levels', queue, pgaq_gate.limit_of('json_depth')
      using errcode = 'AQ007', hint = 'See json_depth in pgaq.limits().';
  end if;
end $$;
