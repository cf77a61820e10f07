-- A rule or a transformation is a user's SQL that later runs as pgaq's owner. It gets there in
-- three steps: this function parses it, pgaq_private.vet_expression checks the parsed form and
-- turns that back into text, and pgaq_private.evaluate runs the text.
--
-- Parsing needs the author's rights and search path, so this is no definer function. It hands the
-- result over as the constraint of a temporary table, which the caller drops afterwards.
create or replace function pgaq_gate.compile_expression(queue text, kind text, written text)
returns void language plpgsql as $$
declare
  -- The new line ends a comment that the text may finish with.
  expression constant text := format(e'(%s\n)', written);
  trial refcursor;
begin
  -- 1. A cursor takes a single statement, so the text cannot close the constraint and go on.
  open trial for execute format(
    'select %s from (select null::jsonb, null::jsonb, null::int, null::text) '
      'm (payload, headers, priority, correlation) where false',
    expression);
  close trial;

  -- 2. A constraint must be boolean, so a transformation is wrapped in a test.
  execute format(
    'create temporary table pgaq_expression '
      '(payload jsonb, headers jsonb, priority int, correlation text, check (%s))',
    case kind
      when 'rule' then expression
      else format('pg_catalog.to_jsonb%s is null', expression)
    end);
exception
  when syntax_error_or_access_rule_violation or data_exception or feature_not_supported
    or invalid_schema_name
  then
    raise exception 'queue "%": the % is not valid: %', queue, kind, sqlerrm
      using errcode = 'AQ017',
        hint = 'Write one SQL expression over payload, headers, priority and correlation.';
end $$;
