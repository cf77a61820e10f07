-- Splits each definer function that was just loaded, so that it learns who called it. The reasons
-- are in session/caller.sql. The function keeps its identity, and so its grants and its comment.
--
-- A fast path cannot afford the extra call. It has a parameter of its own named `caller`, checks
-- that role alone, and is left whole.
create function pgaq_private.installer_split_definers() returns void
language plpgsql as $$
declare
  definers constant pg_proc[] := array(
    select p from pgaq_private.installer_objects o join pg_proc p on p.oid = o.oid
    where o.kind = 'routine' and p.prosecdef and o.schema not in ('pgaq_definer', 'pgaq_private')
      and ('caller' = any(p.proargnames)) is not true
      and o.oid not in (
        select oid from pgaq_private.installer_found where kind = 'routine' and not is_ours));
  twice constant name := (
    select min(proname::text) from (
      select proname from unnest(definers) group by proname, proargtypes having count(*) > 1) d);
  f pg_proc;
begin
  if twice is not null then
    raise exception 'two definer functions have the name "%" and the same parameters', twice
      using errcode = 'duplicate_function', hint = 'Rename one of them.';
  end if;
  foreach f in array definers loop
    perform pgaq_private.installer_define_inner(f);
    perform pgaq_private.installer_define_outer(f);
  end loop;
end $$;

-- pgaq_definer.NAME: the function as it is written, with two more parameters and a first step.
create function pgaq_private.installer_define_inner(f pg_proc) returns void
language plpgsql as $$
declare
  inner_name constant text := format('pgaq_definer.%I', f.proname);
  parameters constant text := pg_get_function_identity_arguments(f.oid);
  enter constant text := 'pgaq_private.enter(pgaq_caller, pgaq_path)';
  language text := (select lanname from pg_language where oid = f.prolang);
  body text := f.prosrc;
begin
  -- A SQL function can be run a row at a time, and would forget its caller after the first. So it
  -- becomes a function with no rights of its own, which one in PL/pgSQL runs to its end.
  if language = 'sql' and f.proretset then
    perform pgaq_private.installer_define(f, inner_name, parameters, 'sql', '', body);
    language := 'plpgsql';
    body := format('begin return query select * from %s(%s); end',
      inner_name, array_to_string(pgaq_private.installer_arguments(f), ', '));
  end if;

  -- No line is added before the body, so an error names the line of the source. A directive such as
  -- #variable_conflict must stay in front.
  body := case language
    when 'sql' then format('select %s; %s', enter, body)
    else regexp_replace(rtrim(body, e'; \n'), '^((?:\s|--[^\n]*\n)*#\w+ +\w+)?',
      format('\1 begin pgaq_path := %s; ', enter)) || e'\n; end'
  end;
  perform pgaq_private.installer_define(f, inner_name,
    concat_ws(', ', nullif(parameters, ''), 'pgaq_caller pgaq_definer.caller, pgaq_path text'),
    language,
    'security definer ' || (
      select string_agg(clause[1], ' ')
      from regexp_matches(split_part(pg_get_functiondef(f.oid), e'\nAS ', 1), '^ SET .*', 'gn')
        clause),
    body);
end $$;

-- The function itself, which only passes its call on. It runs on the caller's search path.
create function pgaq_private.installer_define_outer(f pg_proc) returns void
language plpgsql as $$
declare
  call constant text := format('pgaq_definer.%I(%s)', f.proname, array_to_string(
    pgaq_private.installer_arguments(f) || array[
      'current_user::pgaq_definer.caller', 'pg_catalog.current_setting(''search_path'')'],
    ', '));
begin
  -- In SQL it is inlined. One that gives a set would not be, and is then cheaper in PL/pgSQL.
  perform pgaq_private.installer_define(
    f, format('%s.%I', f.pronamespace::regnamespace, f.proname), pg_get_function_arguments(f.oid),
    case when f.proretset or f.prokind = 'p' then 'plpgsql' else 'sql' end, '',
    format(case
      when f.prokind = 'p' then 'begin call %s; end'
      when f.proretset then 'begin return query select * from %s; end'
      else 'select %s'
    end, call));
end $$;

-- Creates or replaces a function that has f's result and volatility.
create function pgaq_private.installer_define(
  f pg_proc, name text, parameters text, language text, clauses text, body text
) returns void language plpgsql as $$
begin
  if f.prokind = 'p' then
    execute format('create or replace procedure %s(%s) language %s %s as %L',
      name, parameters, language, clauses, body);
    return;
  end if;
  execute format('create or replace function %s(%s) returns %s language %s %s %s %s %s as %L',
    name, parameters, pg_get_function_result(f.oid), language,
    case f.provolatile when 'v' then 'volatile' else 'stable' end,
    case when f.proisstrict then 'strict' end,
    case when f.proretset then 'rows ' || f.prorows end, clauses, body);
end $$;

-- The arguments to pass on: $1, $2 and so on. A function's outputs must come after its inputs.
create function pgaq_private.installer_arguments(f pg_proc) returns text[]
language sql as $$
  select array(select '$' || n from generate_series(1, f.pronargs) n)
$$;

-- Whoever may call a function may call its inner half, and nobody else. Users may have granted or
-- revoked single functions.
create function pgaq_private.installer_copy_grants_to_inner() returns void
language plpgsql as $$
declare
  change text;
begin
  for change in
    with inner_halves as (
      select * from pgaq_private.installer_objects where schema = 'pgaq_definer'
    ), has as (
      select i.signature, grantee from inner_halves i, aclexplode(i.acl)
    ), needs as (
      select i.signature, grantee
      from inner_halves i
        join pgaq_private.installer_objects o on o.kind = 'routine' and o.name = i.name
        join pg_proc p on p.oid = o.oid and strpos(p.prosrc, 'pgaq_definer.' || i.name || '(') > 0,
        aclexplode(o.acl)
      where o.schema <> 'pgaq_definer'
    ), changes as (
      select 'revoke execute on routine %s from %s' as statement, *
      from (table has except table needs) gained where grantee <> current_user::text::regrole
      union all
      select 'grant execute on routine %s to %2$s; grant usage on schema pgaq_definer to %2$s', *
      from (table needs except table has) lacking
    )
    select format(statement, signature, pgaq_private.grantee_in_sql(grantee)) from changes
  loop
    execute change;
  end loop;
end $$;
