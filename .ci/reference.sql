-- Prints docs/reference.md from the catalog of a database that has pgaq, and so from the comments
-- in crates/pgaq/sql. Run it with: psql --no-psqlrc --quiet --no-align --tuples-only --file
set search_path = pg_catalog;

create function pg_temp.short(type text) returns text language sql as $$
  select replace(replace(replace(type,
    'timestamp with time zone', 'timestamptz'), 'double precision', 'float8'), 'integer', 'int')
$$;

-- "name type, ..." with one to a line. A default needs no cast beside its parameter's type.
create function pg_temp.listed(items text) returns text language sql as $$
  select coalesce(e'(\n  ' || nullif(regexp_replace(
    regexp_replace(replace(replace(pg_temp.short(items), ' DEFAULT ', ' default '), 'NULL', 'null'),
      '::[a-z0-9_.]+(\[\])?', '', 'g'),
    ', ', e',\n  ', 'g'), '') || e'\n)', '()')
$$;

create function pg_temp.columns_of(relation oid) returns text language sql as $$
  select pg_temp.listed(string_agg(attname || ' ' || format_type(atttypid, null), ', ' order by attnum))
  from pg_attribute where attrelid = relation and attnum > 0 and not attisdropped
$$;

create temporary view entries as
select 1 as place, 'Functions' as part, proname::text as name, obj_description(oid, 'pg_proc') as text,
  pg_temp.listed(pg_get_function_arguments(oid)) || ' returns ' || case
    when pg_get_function_result(oid) like 'TABLE(%'
      then 'table ' || pg_temp.listed(left(substr(pg_get_function_result(oid), 7), -1))
    else replace(pg_temp.short(pg_get_function_result(oid)), 'SETOF', 'setof') end as shape
from pg_proc where pronamespace = 'pgaq'::regnamespace
union all
select case relkind when 'v' then 2 else 3 end, case relkind when 'v' then 'Views' else 'Types' end,
  relname, coalesce(obj_description(oid, 'pg_class'), obj_description(reltype, 'pg_type')),
  ' ' || pg_temp.columns_of(oid)
from pg_class where relnamespace = 'pgaq'::regnamespace and relkind in ('v', 'c');

select '# SQL reference

Every function, view and type in the schema `pgaq`. [Calling pgaq from SQL](sql.md) has what they have in
common: rights, limits and errors. This page is generated from their own comments, which `\df+` and `\d+`
show in psql.
';

select format(e'%s: %s.\n', part,
  string_agg(format('[%1$s](#%1$s)', name), ', ' order by name collate "C"))
from entries group by place, part order by place;

select format(e'## %s\n\n%s', part, string_agg(
  format(e'### %s\n\n```sql\npgaq.%1$s%s\n```\n\n%s\n', name, shape, btrim(text, e' \n')),
  e'\n' order by name collate "C"))
from entries group by place, part order by place;
