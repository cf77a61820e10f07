-- Refuses a message whose content is past a limit. Any part may be null.
create or replace function pgaq_private.check_content(
  queue text, payload jsonb, bytes bytea, correlation text, headers jsonb
) returns void language plpgsql stable as $$
declare
  -- An array or an object that lies inside json_depth others.
  too_deep constant jsonpath :=
    'strict $.**{100} ? (@.type() == "array" || @.type() == "object")'::jsonpath;
  -- `#> '{}'` measures a value read from a table as it is, not compressed.
  size constant int := greatest(pg_column_size(payload #> '{}'), octet_length(bytes));
begin
  -- 1. Sizes. The condition only saves the calls where they could find nothing.
  if size > pgaq_gate.limit_of('payload_bytes') or headers is not null or correlation is not null
  then
    perform
      pgaq_gate.check_limit(queue, 'the payload''s size in bytes', size, 'payload_bytes'),
      pgaq_gate.check_limit(
        queue, 'the headers'' size in bytes', pg_column_size(headers #> '{}'), 'headers_bytes'),
      pgaq_gate.check_limit(
        queue, 'the correlation''s length', length(correlation), 'correlation_length');
  end if;

  -- 2. Shape.
  if jsonb_typeof(headers) <> 'object' then
    raise exception 'queue "%": headers are a JSON %', queue, jsonb_typeof(headers)
      using errcode = 'AQ006', hint = 'Headers are a JSON object.';
  elsif pgaq_private.has_job_options(headers) then
    raise exception 'queue "%": the header "%" is reserved', queue, pgaq_gate.options_header()
      using errcode = 'AQ006', hint = 'Choose another name.';
  elsif payload @? too_deep or headers @? too_deep then
    raise exception 'queue "%": JSON is nested past the limit of % levels',
      queue, pgaq_gate.limit_of('json_depth')
      using errcode = 'AQ007', hint = 'See json_depth in pgaq.limits().';
  end if;

  -- 3. Size as text, which is how clients get it.
  if pgaq_private.may_swell(size) or pgaq_private.may_swell(pg_column_size(headers #> '{}')) then
    perform pgaq_private.check_numbers(queue, payload), pgaq_private.check_numbers(queue, headers);
  end if;
end $$;

-- Whether JSON of this stored size has room for numbers that pass the limit as text. A number takes
-- at least 12 bytes, and has at most 131,072 digits before its point and 16,383 after it.
create or replace function pgaq_private.may_swell(size int) returns boolean
language sql immutable as $$
  select size > pgaq_gate.limit_of('payload_bytes') / (131072 + 16383) * 12
$$;

-- 1e130000 is stored in a few bytes, and written out in full. So a small value can have a text that
-- no consumer can fetch. This refuses JSON whose numbers grow by more than a whole payload may be.
create or replace function pgaq_private.check_numbers(queue text, content jsonb) returns void
language plpgsql stable strict as $$
declare
  numbers constant jsonb := jsonb_path_query_array(content, 'strict $.** ? (@.type() == "number")');
  is_too_long boolean;
begin
  begin
    is_too_long :=
      octet_length(numbers::text) - pg_column_size(numbers) > pgaq_gate.limit_of('payload_bytes');
  exception when program_limit_exceeded then  -- no text can be longer than 1 GB
    is_too_long := true;
  end;
  if is_too_long then
    raise exception 'queue "%": written out as text, the JSON''s numbers pass the limit of % bytes',
      queue, pgaq_gate.limit_of('payload_bytes')
      using errcode = 'AQ007', hint = 'Send a number with a huge exponent as a string.';
  end if;
end $$;
