-- Has PostgreSQL parse a rule or transformation, with the caller's rights and search path, as
-- the constraint of a temporary table. pgaq_private.vet_expression reads it from there.
create or replace function pgaq_gate.compile_expression(queue text, kind text, written text) returns void
language plpgsql as $$
declare
  parsed refcursor;
begin
  -- A cursor takes a single statement, so the text cannot close the constraint and go on.
  open parsed for execute format(
    e'select (%s\n) from (select null::jsonb, null::jsonb, null::int, null::text) m (payload, headers, priority, correlation) where false',
    written);
  close parsed;
  execute format(
    'create temporary table pgaq_expression (payload jsonb, headers jsonb, priority int, correlation text, check (%s))',
    format(case kind when 'rule' then e'(%s\n)' else e'pg_catalog.to_jsonb(%s\n) is null' end, written));
exception when syntax_error_or_access_rule_violation or data_exception or feature_not_supported or invalid_schema_name then
  raise exception 'queue "%": the % is not valid: %', queue, kind, sqlerrm
    using errcode = 'AQ017', hint = 'Write one SQL expression over payload, headers, priority and correlation.';
end $$;
