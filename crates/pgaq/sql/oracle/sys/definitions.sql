-- What a converted script calls to make and drop its schemas, packages and types.

create or replace procedure sys.create_owner(owner text) language plpgsql as $$
begin
  if to_regnamespace(quote_ident(owner)) is null then
    execute format('create schema %I', owner);
  end if;
end $$;

-- Has the session search an owner's schema first, if one is named, then its own path, and then the
-- other owners' schemas. Temporary tables come last, so that none can stand in for a table of a
-- routine that keeps this path and runs with its owner's rights.
create or replace procedure sys.use_schemas(owner text, variadic others text[] default '{}')
language plpgsql as $$
declare
  own constant text := coalesce(pgaq_oracle.setting('path'), current_setting('search_path'));
begin
  perform pgaq_oracle.save_setting('path', own);
  perform set_config('search_path', concat_ws(', ',
    quote_ident(owner), nullif(own, ''),
    (select string_agg(quote_ident(other), ', ') from unnest(others) other), 'pg_temp'), false);
end $$;

create or replace function pgaq_oracle.package_comment(owner text) returns text
immutable return 'A PL/SQL package' || coalesce(' of ' || owner, '');

-- A package is a schema of its name. One that is something else's is never taken over.
create or replace procedure sys.create_package(name text, owner text) language plpgsql as $$
declare
  existing constant regnamespace := to_regnamespace(quote_ident(name));
  found_comment constant text := obj_description(existing, 'pg_namespace');
begin
  if existing is null then
    execute format('create schema %I', name);
    execute format('comment on schema %I is %L', name, pgaq_oracle.package_comment(owner));
  elsif (found_comment in (pgaq_oracle.package_comment(owner), pgaq_oracle.package_comment(null))
    or owner is null and starts_with(found_comment, pgaq_oracle.package_comment(null))) is not true
  then
    raise exception 'schema "%" is not this package''s', name
      using errcode = 'duplicate_schema', detail = coalesce(found_comment, 'It is no package.'),
        hint = 'Convert both owners'' files together, which keeps them apart, or drop the schema.';
  end if;
end $$;

create or replace procedure sys.drop_package(name text, only_body boolean) language plpgsql as $$
declare
  schema constant regnamespace := to_regnamespace(quote_ident(name));
  routines constant text := (
    select string_agg(oid::regprocedure::text, ', ') from pg_catalog.pg_proc
    where pronamespace = schema and (not only_body or prosecdef or prokind = 'p'));
  types constant text := (
    select string_agg(oid::regclass::text, ', ') from pg_catalog.pg_class
    where relnamespace = schema and relkind = 'c');
begin
  if starts_with(obj_description(schema, 'pg_namespace'), pgaq_oracle.package_comment(null))
    is not true
  then
    return;
  end if;
  -- With no CASCADE, so that nothing of another's goes along.
  execute concat('drop routine ' || routines || ';',
    case when not only_body then concat('drop type ' || types || ';', 'drop schema ', schema) end);
end $$;

-- The routines that stand for one of Oracle's, or for an object type's constructors and methods.
create or replace function pgaq_oracle.routines_named(name text, with_methods boolean)
returns setof regprocedure language sql stable as $$
  select p.oid::regprocedure
  from parse_ident(name) parts, lateral (select parts[cardinality(parts)]) own (name), pg_proc p
  where (p.proname in (own.name, own.name || '__try')
      or with_methods and starts_with(p.proname, own.name || '__'))
    and case cardinality(parts)
      when 1 then pg_function_is_visible(p.oid) and p.pronamespace <> 'pg_catalog'::regnamespace
      else p.pronamespace = to_regnamespace(quote_ident(parts[1]))
    end
$$;

-- Drops an object type's methods, and unless `only_body` its constructors.
create or replace procedure sys.drop_routines(type text, only_body boolean) language plpgsql as $$
declare
  routines constant text := (
    select string_agg(routine::text, ', ') from pgaq_oracle.routines_named(type, true) routine
    where (not only_body or routine not in (select pgaq_oracle.routines_named(type, false)))
      -- One that neither takes nor gives the type may only happen to have such a name.
      and routine in (select objid from pg_catalog.pg_depend where refobjid = to_regtype(type)));
begin
  if routines is not null and to_regtype(type) is not null then
    execute 'drop routine ' || routines;
  end if;
end $$;

-- GRANT or REVOKE EXECUTE, on whatever has this name: a routine, an object type or a package.
create or replace procedure pgaq_oracle.change_execute(grants boolean, name text, roles text[])
language plpgsql as $$
declare
  type constant regtype := to_regtype(name);
  routines constant regprocedure[] :=
    array(select pgaq_oracle.routines_named(name, type is not null));
  template constant text := case when grants then 'grant %s to %s' else 'revoke %s from %s' end;
  grantees constant text := (
    select string_agg(case role when 'public' then role else quote_ident(role) end, ', ')
    from unnest(roles) role);
begin
  if type is null and routines = '{}' then
    raise exception 'there is no routine or type %', name
      using errcode = 'undefined_function',
        hint = 'If it is a package, convert the GRANT together with it.';
  end if;
  if routines <> '{}' then
    execute format(template, 'execute on routine ' || array_to_string(routines, ', '), grantees);
  end if;
  if grants and cardinality(parse_ident(name)) > 1 then
    execute format(template, format('usage on schema %I', (parse_ident(name))[1]), grantees);
  end if;
end $$;

create or replace procedure sys.grant_execute(name text, roles text[])
language plpgsql as 'begin call pgaq_oracle.change_execute(true, name, roles); end';

create or replace procedure sys.revoke_execute(name text, roles text[])
language plpgsql as 'begin call pgaq_oracle.change_execute(false, name, roles); end';

-- A PL/SQL record's type. Its package or routine can be replaced, and PostgreSQL's types cannot, so
-- one that is there already stays if it has the same fields.
create or replace procedure sys.define_record(name text, fields text) language plpgsql as $$
declare
  existing constant regtype := to_regtype(name);
begin
  if existing is null then
    execute format('create type %s as (%s)', name, fields);
    execute format('comment on type %s is %L', name, fields);
  elsif obj_description(existing, 'pg_type') is distinct from fields then
    raise exception 'type % exists with other fields', name
      using errcode = 'duplicate_object',
        hint = 'Drop it, with the routines that take it, and run their scripts again.';
  end if;
end $$;
