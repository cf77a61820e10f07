-- ANYDATA: a value as its text, with the name that Oracle has for its type.

create or replace function sys.anydata(value anyelement, type_name text)
returns sys.anydata language sql stable as 'select row(type_name, value::text)::sys.anydata';

-- The text, if it is of that type.
create or replace function sys.held(self sys.anydata, type_name text) returns text
immutable return case when (self).type_name = type_name then (self).value end;

-- GetObject, GetNumber and their like. `result` is DBMS_TYPES.SUCCESS.
create or replace procedure sys.get_value(
  self sys.anydata, inout value anyelement, inout result int
) language plpgsql as $$
declare
  wanted constant regtype := pg_typeof(value);
  held constant text := regexp_replace(self.type_name, '^[^.]*[.]', '');
  fits constant boolean := case
    when wanted in ('text'::regtype, 'varchar'::regtype) then held in ('VARCHAR2', 'CLOB')
    when wanted = 'numeric'::regtype then held = 'NUMBER'
    when wanted = 'timestamp'::regtype then held in ('DATE', 'TIMESTAMP')
    when wanted = 'bytea'::regtype then held = 'RAW'
    else held = (select upper(typname) from pg_catalog.pg_type where oid = wanted)
  end;
begin
  if fits is not true then
    perform pgaq_oracle.fail_in_plsql(22626,
      format('Type Mismatch: the ANYDATA holds a %s, and not a %s', self.type_name, wanted));
  end if;
  perform 'PRAGMA:disable:check';  -- The assignment reads the text as whatever type is wanted.
  value := self.value;
  result := 0;
end $$;
