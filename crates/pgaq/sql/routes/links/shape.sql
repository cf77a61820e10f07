-- A type's *shape* is its structure as text, by which types of two databases are compared: its
-- fields' names and types in order, without lengths, constraints, or the names of composite types
-- and domains. For example: ("id" int8, "tags" text[]).
create or replace function pgaq_private.shape(type regtype)
returns text language plpgsql stable as $$
declare
  t pg_type;
begin
  select * into t from pg_type where oid = type;
  return case
    when t.typtype = 'd' then pgaq_private.shape(t.typbasetype)
    when t.typcategory = 'A' then pgaq_private.shape(t.typelem) || '[]'
    when t.typtype = 'e' then (
      select format('enum(%s)', string_agg(quote_literal(enumlabel), ', ' order by enumsortorder))
      from pg_enum
      where enumtypid = type)
    when t.typtype = 'c' then (
      select format('(%s)', string_agg(
        to_json(attname::text)::text || ' ' || pgaq_private.shape(atttypid), ', ' order by attnum))
      from pg_attribute
      where attrelid = t.typrelid and attnum > 0 and not attisdropped)
    when t.typname = 'varchar' then 'text'
    else t.typname::text
  end;
end $$;
