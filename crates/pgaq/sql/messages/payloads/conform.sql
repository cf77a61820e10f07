-- The first field of `given`, as a path, that `known` lacks.
create or replace function pgaq_gate.unknown_field(given jsonb, known jsonb) returns text
language plpgsql immutable as $$
begin
  return case jsonb_typeof(given) || '/' || jsonb_typeof(known)
    when 'object/object' then (
      select min(case when known ? key then key || '.' || pgaq_gate.unknown_field(value, known -> key) else key end) from jsonb_each(given))
    when 'array/array' then (
      select min(n - 1 || '.' || pgaq_gate.unknown_field(value, known -> (n::int - 1))) from jsonb_array_elements(given) with ordinality e (value, n))
  end;
end $$;

-- A payload as its composite type reads it. A type's input functions and constraints are
-- somebody's code, so this runs with the caller's rights.
create or replace function pgaq_gate.conform(queue text, type regtype, payload jsonb) returns jsonb
language plpgsql as $$
declare
  reading constant text := format('select pg_catalog.to_jsonb(pg_catalog.jsonb_populate_record(null::%s, $1))', type);
  conformed jsonb;
  field record;
  fault text;
begin
  if jsonb_typeof(payload) <> 'object' then
    fault := format('it is a JSON %s, not an object', jsonb_typeof(payload));
  else
    begin
      execute reading into conformed using payload;
      fault := 'it has no field "' || pgaq_gate.unknown_field(payload, conformed) || '"';
    exception when data_exception or integrity_constraint_violation then
      fault := sqlerrm;
      for field in
        select a.attname, format_type(a.atttypid, a.atttypmod) as type from pg_catalog.pg_type t join pg_catalog.pg_attribute a on a.attrelid = t.typrelid
        where t.oid = conform.type and a.attnum > 0 and not a.attisdropped order by a.attnum
      loop
        begin
          execute format('select * from pg_catalog.jsonb_to_record($1) given (%I %s)', field.attname, field.type) using payload;
        exception when data_exception or integrity_constraint_violation then
          fault := format('field "%s": %s', field.attname, sqlerrm);
          exit;
        end;
      end loop;
    end;
  end if;
  if fault is not null then
    raise exception 'queue "%": the payload is not a valid %: %', queue, type, fault
      using errcode = 'AQ005', hint = format('Send a JSON object with the fields of type %s.', type);
  end if;
  return conformed;
end $$;

create or replace function pgaq_gate.conform_and_put(queue text, messages pgaq.new_message[], source text, source_seq bigint, wait interval)
returns bigint[] language plpgsql as $$
declare
  ids constant bigint[] := pgaq_gate.put(queue, messages, source, source_seq, wait, typed => false);
  type regtype;
  m pgaq.new_message;
  conformed pgaq.new_message[] := '{}'::pgaq.new_message[];
begin
  if ids is not null then
    return ids;
  end if;
  type := pgaq_gate.payload_type_of(queue);
  foreach m in array messages loop
    if m.payload is not null then
      m.payload := pgaq_gate.conform(queue, type, m.payload);
    end if;
    conformed := conformed || m;
  end loop;
  return pgaq_gate.put(queue, conformed, source, source_seq, wait, typed => true);
end $$;
