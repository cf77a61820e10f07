-- How a value is stored. A composite is kept as JSON, which rules and every client can read, and
-- also as its literal when JSON would lose something, such as an array's bounds or a negative zero.
-- The settings make that literal exact, and readable in every session.
create or replace function pgaq_gate.stored_form(
  given anyelement, out payload jsonb, out bytes bytea
) language plpgsql stable
set datestyle = iso set intervalstyle = postgres set extra_float_digits = 3 set bytea_output = hex
as $$
begin
  if pg_typeof(given) = 'bytea'::regtype then
    bytes := given::text::bytea;  -- through text, since this line must compile for any type
    return;
  end if;
  payload := to_jsonb(given);
  if pg_typeof(given) <> 'jsonb'::regtype and payload is not null then
    bytes := case when not pgaq_gate.survives_json(given) then convert_to(given::text, 'UTF8') end;
  end if;
end $$;

-- Whether a composite reads back from its JSON exactly as it was.
create or replace function pgaq_gate.survives_json(given anyelement) returns boolean
language plpgsql stable as $$
begin
  -- The CASE gives a null of the value's own type.
  return jsonb_populate_record(case when false then given end, to_jsonb(given))::text = given::text;
exception when data_exception or integrity_constraint_violation then
  return false;
end $$;
