-- Oracle's JSON functions, on jsonb.

-- Oracle puts no spaces between the parts.
create or replace function sys.json_text(document jsonb) returns text
immutable return regexp_replace(document::text, e'("(?:[^"\\\\]|\\\\.)*")| ', e'\\1', 'g');

-- Null for an object, an array, or a path that leads to several values.
create or replace function sys.json_value(document jsonb, path text) returns text
immutable return (
  select min(nullif(found #>> '{}', ''))
  from jsonb_path_query(document, path::jsonpath, silent => true) found
  having count(*) = 1 and min(jsonb_typeof(found)) not in ('object', 'array'));

-- Text that is not JSON gives null too.
create or replace function sys.json_value(document text, path text)
returns text language plpgsql immutable as $$
begin
  return sys.json_value(document::jsonb, path);
exception when invalid_text_representation then
  return null;
end $$;

create or replace function sys.json_scalar(self sys.json_object_t, key text) returns text
immutable return case
  when jsonb_typeof((self).document -> key) not in ('object', 'array')
  then nullif((self).document ->> key, '')
end;

create or replace function sys.json_keys(self sys.json_object_t) returns sys.json_key_list
immutable return array(select jsonb_object_keys((self).document));
