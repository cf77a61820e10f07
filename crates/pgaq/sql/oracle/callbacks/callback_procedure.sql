-- The procedure that a URL such as plsql://schema.package.procedure?PR=0 names. Only its last two
-- parts count, since ora2pg puts a package's procedures in a schema of the package's name. If that
-- schema has none, the search path decides.
create or replace function pgaq_oracle.callback_procedure(url text)
returns regprocedure language plpgsql stable as $$
declare
  parts constant text[] :=
    pgaq_oracle.name_parts(substring(url from e'(?:[^./?]+\\.)?[^./?]+(?=\\?|$)'));
  callback regprocedure;
begin
  select p.oid into callback
  from pg_catalog.pg_proc p join pg_catalog.pg_namespace n on n.oid = p.pronamespace
  where p.proname = parts[2] and p.prokind = 'p'
    and p.pronargs = 5 and p.proargtypes[2] = 'sys.aq$_descriptor'::regtype
    and (n.nspname = parts[1] or pg_function_is_visible(p.oid))
  order by (n.nspname = parts[1]) is not true
  limit 1;
  if not found then
    raise exception 'there is no callback procedure for %', url
      using errcode = 'undefined_function', hint = 'Its parameters are (context bytea, '
        'reginfo sys.aq$_reg_info, descr sys.aq$_descriptor, payload bytea, payloadl numeric).';
  end if;
  return callback;
end $$;
