-- A JSON payload as its composite type reads it, or an error that names the field at fault. A
-- type's input functions and constraints are somebody's code, so this runs with the caller's
-- rights, and must not be called from a definer function.
create or replace function pgaq_gate.conform(queue text, type regtype, payload jsonb) returns jsonb
language plpgsql as $$
declare
  conformed jsonb;
  fault text;
begin
  if jsonb_typeof(payload) <> 'object' then
    fault := format('it is a JSON %s, not an object', jsonb_typeof(payload));
  else
    begin
      execute format(
        'select pg_catalog.to_jsonb(pg_catalog.jsonb_populate_record(null::%s, $1))', type)
      into conformed using payload;
      -- PostgreSQL drops an unknown field in silence, which would lose a misspelt one's value.
      fault := 'it has no field "' || pgaq_gate.unknown_field(payload, conformed) || '"';
    exception when data_exception or integrity_constraint_violation then
      fault := coalesce(pgaq_gate.fault_of_field(type, payload), sqlerrm);
    end;
  end if;

  if fault is not null then
    raise exception 'queue "%": the payload is not a valid %: %', queue, type, fault
      using errcode = 'AQ005',
        hint = format('Send a JSON object with the fields of type %s.', type);
  end if;
  return conformed;
end $$;

-- A field of `given` that `known` lacks, as a path such as "lines.0.price"; null if there is none.
create or replace function pgaq_gate.unknown_field(given jsonb, known jsonb) returns text
language plpgsql immutable as $$
begin
  return case jsonb_typeof(given) || '/' || jsonb_typeof(known)
    when 'object/object' then (
      select min(case
        when known ? key then key || '.' || pgaq_gate.unknown_field(value, known -> key)
        else key
      end)
      from jsonb_each(given))
    when 'array/array' then (
      select min(n - 1 || '.' || pgaq_gate.unknown_field(value, known -> (n::int - 1)))
      from jsonb_array_elements(given) with ordinality element (value, n))
  end;
end $$;

-- PostgreSQL's error does not say which field it could not read, so this tries each by itself.
create or replace function pgaq_gate.fault_of_field(type regtype, payload jsonb) returns text
language plpgsql as $$
declare
  field record;
begin
  for field in
    select a.attname as name, format_type(a.atttypid, a.atttypmod) as type
    from pg_catalog.pg_type t join pg_catalog.pg_attribute a on a.attrelid = t.typrelid
    where t.oid = fault_of_field.type and a.attnum > 0 and not a.attisdropped
    order by a.attnum
  loop
    begin
      execute format(
        'select * from pg_catalog.jsonb_to_record($1) given (%I %s)', field.name, field.type)
      using payload;
    exception when data_exception or integrity_constraint_violation then
      return format('field "%s": %s', field.name, sqlerrm);
    end;
  end loop;
  return null;
end $$;
