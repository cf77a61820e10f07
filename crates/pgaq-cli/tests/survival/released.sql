-- The public functions, views and types, and the functions in $1 with the types that they use:
-- a name, the parameters, how many of those are required, and the columns.
with schemas as (
  select oid from pg_namespace where nspname ~ '^(pgaq|sys|public|dbms_.*)$'
), routines as (
  select * from pg_proc
  where pronamespace in (table schemas) or pronamespace::regnamespace || '.' || proname = any($1)
), parameters as (
  select p.oid, a.n, a.type, coalesce(a.mode, 'i') as mode,
    concat_ws(' ', a.mode::text || ':', nullif(a.name, ''), a.type::regtype) as words
  from routines p, unnest(coalesce(p.proallargtypes, p.proargtypes::oid[]), p.proargnames,
    p.proargmodes) with ordinality a (type, name, mode, n)
)
select format('%s %s.%s', prokind, pronamespace::regnamespace, proname),
  array(
    select concat_ws(' = ', regexp_replace(words, '^i: ', ''), pg_get_function_arg_default(oid, n::int))
    from parameters a where a.oid = p.oid and (mode in ('i', 'b', 'v') or prokind = 'p') order by n),
  (pronargs - pronargdefaults)::int,
  format('%s %s', case when proretset then 'rows of' else 'one' end, prorettype::regtype)
    || array(select words from parameters a where a.oid = p.oid and mode in ('o', 't') order by n)
from routines p
union all
select oid::regtype::text, '{}', 0, typbasetype::regtype::text || array(
  select format('%s %s', attname, atttypid::regtype) from pg_attribute
  where attrelid = typrelid and not attisdropped order by attnum)
from pg_type
where typtype in ('c', 'd') and (typnamespace in (table schemas)
  or oid in (select prorettype from routines union select type from parameters))
