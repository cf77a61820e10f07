-- Those of the messages that meet a condition. The condition is the caller's SQL, so this is no
-- definer function, and must not be called from one.
create or replace function pgaq_gate.matching(
  queue text, messages pgaq.message[], condition text
) returns pgaq.message[] language plpgsql as $$
declare
  matches refcursor;
  place bigint;
  kept pgaq.message[] := '{}'::pgaq.message[];
begin
  -- A cursor takes a single statement, so the condition cannot end this one and start another.
  open matches for execute
    format(e'select ordinality from unnest($1) with ordinality where (%s\n)', condition)
    using messages;
  loop
    fetch matches into place;
    exit when not found;
    kept := kept || messages[place];
  end loop;
  close matches;
  return kept;
exception
  when syntax_error_or_access_rule_violation or data_exception or feature_not_supported
    or invalid_schema_name
  then
    raise exception 'queue "%": the condition is not valid: %', queue, sqlerrm
      using errcode = 'AQ017', detail = 'SQLSTATE ' || sqlstate,
        hint = 'Write one SQL expression over the columns of pgaq.message.';
end $$;
