-- A field of the payload, such as {address,city}, as an expression over `payload` that has the
-- field's own type. An empty path means the whole payload.
create or replace function pgaq_oracle.field_expression(queue text, type regtype, path text[])
returns text language plpgsql stable as $$
declare
  as_composite constant text :=
    'pg_catalog.jsonb_populate_record(null::%s, nullif(payload #> %L, ''null''))';
  step text;
  keys text[] := '{}'::text[];
  field record;
  parent regtype;
  t pg_catalog.pg_type;
begin
  -- 1. These payloads have no declared fields.
  if type = 'bytea'::regtype then
    perform pgaq_oracle.unsupported(queue, 'an expression over a RAW payload',
      'Use priority and corrid.');
  elsif type = 'pgaq_oracle.xml_payload'::regtype and path = '{}' then
    return '((payload ->> ''xml'')::xml)';
  elsif type = 'jsonb'::regtype and path = '{}' then
    return 'payload';
  elsif type = 'jsonb'::regtype then
    return format('(payload #>> %L)', array(select btrim(s, '"') from unnest(path) s));
  end if;

  -- 2. Follow the path through the composite types.
  foreach step in array path loop
    select a.attname, a.atttypid into field
    from pg_catalog.pg_type owner join pg_catalog.pg_attribute a on a.attrelid = owner.typrelid
    where owner.oid = type and not a.attisdropped
      and a.attname::text in (pgaq_oracle.fold(step), btrim(step, '"'));
    if not found then
      perform pgaq_oracle.fail(904, format('"%s": type %s has no field %s', queue, type, step),
        'Check the name against the type.');
    end if;
    keys := keys || field.attname::text;
    parent := type;
    type := field.atttypid;
  end loop;

  -- 3. Read it from the JSON. No cast makes an array of JSON, so an array is taken from its parent.
  select * into t from pg_catalog.pg_type where oid = type;
  return case
    when t.typtype = 'c' then format(as_composite, type, keys)
    when t.typcategory = 'A' then format('((%s).%I)',
      format(as_composite, parent, keys[:cardinality(keys) - 1]), keys[cardinality(keys)])
    else format('((payload #>> %L)::%s)', keys, type)
  end;
end $$;
