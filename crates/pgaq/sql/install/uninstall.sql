-- Removes pgaq, of any release up to this one. Whatever a user has built on pgaq, or keeps in one
-- of its schemas, stops the removal and is named.
do $pgaq_uninstall$
declare
  -- The path and the text of each migration, and of the lists of what release 0.1.0 installed.
  files constant text[] := array[:files];
  has_oracle constant boolean := to_regnamespace('pgaq_oracle') is not null;
  private_schemas constant text := '^pgaq_(gate|definer|private|store|oracle)$';
  sources text;
  shared text[];
  statement text;
  in_the_way text;
  users text[];
begin
  set local search_path = pg_catalog, pg_temp;
  set local client_min_messages = warning;
  set local quote_all_identifiers = off;  -- names are compared as text
  set local lock_timeout = '2s';
  perform pg_advisory_xact_lock(1885823345, 0);  -- as in begin.sql
  perform set_config('role', pg_get_userbyid(nspowner), true)
  from pg_namespace where nspname ~ private_schemas order by nspname <> 'pgaq_private' limit 1;
  if not found then
    return;
  end if;

  -- 1. What is pgaq's in the schemas that it shares with users.
  select string_agg(files[n][2], '') into sources from generate_subscripts(files, 1) n
  where has_oracle or files[n][1] not like 'oracle/%';
  if to_regprocedure('pgaq_private.installation()') is not null then
    shared := array(select jsonb_array_elements_text(pgaq_private.installation() -> 'shared'));
  else
    shared := string_to_array(sources, e'\n');
  end if;

  -- 2. pgaq's own triggers, and then one statement for each kind of object, in an order that
  --    respects their dependencies.
  for statement in
    select format('drop trigger %I on %s', t.tgname, t.tgrelid::regclass)
    from pg_trigger t join pg_class c on c.oid = t.tgrelid join pg_proc p on p.oid = t.tgfoid
    where c.relnamespace = to_regnamespace('pgaq_private')
      and p.pronamespace in (c.relnamespace, to_regnamespace('pgaq_oracle'))
  loop
    execute statement;
  end loop;
  for statement in
    with private as (select oid from pg_namespace where nspname ~ private_schemas),
    migrated as (
      select m[1] as kind, m[2] as name
      from regexp_matches(sources, 'create (type|domain|schema) ([a-z0-9_.$]+)', 'g') m),
    objects (turn, kind, name) as (
      select 1, 'view', oid::regclass::text from pg_class
      where relkind = 'v' and (relnamespace in (table private) or oid::regclass::text = any(shared)
        or starts_with(obj_description(oid, 'pg_class'), 'pgaq: Oracle''s view of '))
      union
      select 1, 'operator', oid::regoperator::text from pg_operator
      where oprcode::regprocedure::text = any(shared)
      union
      select 2, 'routine', oid::regprocedure::text from pg_proc
      where (pronamespace in (table private) or oid::regprocedure::text = any(shared))
        -- orafce may have taken the place of pgaq's dbms_output.
        and oid not in (
          select objid from pg_depend where classid = 'pg_proc'::regclass and deptype = 'e')
      union
      select 3, 'table', oid::regclass::text from pg_class
      where relkind in ('r', 'p') and relnamespace in (table private)
      union
      select 4, 'sequence', oid::regclass::text from pg_class
      where relkind = 'S' and relnamespace in (table private)
      union
      select 5, 'type', name from migrated where kind <> 'schema'
      union
      select 6, 'schema', nspname::text from pg_namespace n
      where (nspname = 'pgaq' or oid in (table private)
          or nspname in (select name from migrated where kind = 'schema'))
        -- A schema stays if an extension such as orafce uses it too.
        and not exists (
          select from pg_depend inside join pg_depend member using (classid, objid)
          where inside.refclassid = 'pg_namespace'::regclass and inside.refobjid = n.oid
            and member.deptype = 'e'))
    select format('drop %s if exists %s', kind, string_agg(name, ', '))
    from objects group by turn, kind order by turn
  loop
    begin
      execute statement;
    exception when dependent_objects_still_exist then
      get stacked diagnostics in_the_way = pg_exception_detail;
      users := users || replace(in_the_way, e'\n', '; ');
      -- This only lets the later turns find what is in their way. Step 3 undoes it.
      execute statement || ' cascade';
    end;
  end loop;

  -- 3. If anything was in the way, undo it all. PostgreSQL does not know that a capture's triggers
  --    need pgaq.
  select users || array_agg(distinct format('table %s is captured',
    coalesce(pg_partition_root(t.tgrelid), t.tgrelid::regclass)))
  into users from pg_trigger t join pg_proc p on p.oid = t.tgfoid
  where starts_with(p.proname, 'pgaq_capture_as_');
  if users is not null then
    raise exception 'pgaq was not removed, as it is in use: %', array_to_string(users, '; ')
      using errcode = 'dependent_objects_still_exist',
        hint = 'Drop each of these or move it elsewhere, and try again.';
  end if;
end $pgaq_uninstall$;
