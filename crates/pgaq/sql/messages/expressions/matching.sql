-- Those of the messages that meet a condition. It is the caller's SQL and runs with their rights.
create or replace function pgaq_gate.matching(queue text, messages pgaq.message[], condition text) returns pgaq.message[]
language plpgsql as $$
declare
  matches refcursor;  -- a cursor takes a single statement
  n bigint;
  kept pgaq.message[] := '{}'::pgaq.message[];
begin
  open matches for execute format(e'select ordinality from unnest($1) with ordinality where (%s\n)', condition) using messages;
  loop
    fetch matches into n;
    exit when not found;
    kept := kept || messages[n];
  end loop;
  close matches;
  return kept;
exception when syntax_error_or_access_rule_violation or data_exception or feature_not_supported or invalid_schema_name then
  raise exception 'queue "%": the condition is not valid: %', queue, sqlerrm
    using errcode = 'AQ017', detail = 'SQLSTATE ' || sqlstate, hint = 'Write one SQL expression over the columns of pgaq.message.';
end $$;
