-- What the last install left is recorded in a function, pgaq_private.installation, so that a dump
-- without data keeps it too:
--   version     the release
--   migrations  those that have run
--   layers      a digest of the files of the engine, and of the Oracle layer
--   shared      pgaq's functions and views in the schemas where users may have their own
--   catalog     a digest of pgaq's functions and views, to show one that was changed or dropped
create function pgaq_private.installer_read_record() returns jsonb
language plpgsql as $$
begin
  if to_regprocedure('pgaq_private.installation()') is not null then
    return pgaq_private.installation();
  elsif to_regclass('pgaq_private.queues') is null then
    return '{}';
  end if;
  -- Release 0.1.0 kept no record.
  return (
    with files as (
      select * from pgaq_private.installer_files
      where path not like 'oracle/%' or to_regnamespace('pgaq_oracle') is not null)
    select jsonb_build_object(
      'migrations', array(
        select path from files where path ~ '^(migrations/00[1-6]|oracle/migrations/001)_'),
      'shared', array(
        select string_to_table(sql, e'\n') from files where path like '%/shared_in_0.1.0.txt')));
end $$;

create function pgaq_private.installer_our_objects() returns setof pgaq_private.installer_objects
language sql as $$
  select * from pgaq_private.installer_objects
  where is_private or signature in (
    select jsonb_array_elements_text(pgaq_private.installer_read_record() -> 'shared'))
$$;

create function pgaq_private.installer_digest(content text) returns text
language sql as $$ select encode(sha256(convert_to(content, 'UTF8')), 'hex') $$;

create function pgaq_private.installer_layer_digests() returns jsonb
language sql as $$
  select jsonb_object_agg(layer, digest) from (
    select case when path like 'oracle/%' then 'oracle' else 'engine' end as layer,
      pgaq_private.installer_digest(string_agg(sql, '' order by place)) as digest
    from pgaq_private.installer_files group by 1) layers
$$;

-- It leaves out what comes and goes between installs: copies, the bodies of the functions that
-- lead to them, and retired functions.
create function pgaq_private.installer_catalog_digest(shared jsonb) returns text
language sql as $$
  select pgaq_private.installer_digest(string_agg(
    concat_ws(' ', o.signature, o.shape, p.prosecdef, p.proconfig,
      case when o.kind = 'view' then pg_get_viewdef(o.oid)
        when p.prosrc !~ 'pgaq_store\.[tr]%' then p.prosrc end),
    e'\n' order by o.signature collate "C"))
  from pgaq_private.installer_objects o left join pg_proc p on o.kind = 'routine' and p.oid = o.oid
  where (o.is_private or o.signature in (select jsonb_array_elements_text(shared)))
    and not o.is_copy
    and o.signature not in (select signature from pgaq_private.retired_functions)
$$;

create function pgaq_private.installer_is_up_to_date(installing text) returns boolean
language sql as $$
  select record -> 'layers' @> pgaq_private.installer_layer_digests()
    and record ->> 'catalog' = pgaq_private.installer_catalog_digest(record -> 'shared')
    and exists (select from pgaq_private.release where array_to_string(version, '.') = installing)
    and exists (select from pgaq_private.queues)
    -- As after a restore without privileges.
    and not exists (select from pgaq_private.installer_our_objects() where has_default_acl)
  from pgaq_private.installer_read_record() record
$$;

create function pgaq_private.installer_write_record(installing text) returns void
language plpgsql as $$
declare
  shared constant jsonb := (
    select jsonb_agg(signature order by signature collate "C") from pgaq_private.installer_objects
    where not is_private
      and (catalog, oid) not in (
        select catalog, oid from pgaq_private.installer_found where not is_ours));
begin
  execute format(
    'create or replace function pgaq_private.installation() returns jsonb language sql as %L',
    format('select %L::jsonb', jsonb_pretty(jsonb_build_object(
      'version', installing,
      'migrations', array(select name from pgaq_private.migrations order by name collate "C"),
      'layers', pgaq_private.installer_layer_digests(),
      'shared', shared,
      'catalog', pgaq_private.installer_catalog_digest(shared)))));

  delete from pgaq_private.release;
  insert into pgaq_private.release values (string_to_array(installing, '.')::int[]);
end $$;
