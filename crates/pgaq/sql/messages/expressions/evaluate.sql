-- The value of an expression for one message. It runs as pgaq's owner, so `compiled` must come
-- from pgaq_private.vet_expression, which wrote its strings under the same setting.
create or replace function pgaq_private.evaluate(
  compiled text, payload jsonb, headers jsonb, priority int, correlation text
) returns jsonb language plpgsql set standard_conforming_strings = on as $$
declare
  result jsonb;
begin
  execute format(
    'select to_jsonb(%s) from (select $1, $2, $3, $4) m (payload, headers, priority, correlation)',
    compiled)
  into result using payload, headers, priority, correlation;
  return result;
end $$;
