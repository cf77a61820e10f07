-- The installer's working tables. All that is named installer_* lasts for one install only.

create unlogged table pgaq_private.installer_files (place int, path text, sql text);
-- Compressing the files would take longer than reading them.
alter table pgaq_private.installer_files alter sql set storage external;

-- Each queue table and ring has a copy of some functions. This spells all copies of one, and
-- their model, alike.
create function pgaq_private.installer_unnumbered(names text) returns text
language sql immutable as $$
  select regexp_replace(names, '(pgaq_store\.[tr])\d+_', '\1n_', 'g')
$$;

-- The functions, procedures and views in the schemas where pgaq keeps some.
create view pgaq_private.installer_objects as
with schemas as (
  select oid from pg_namespace
  where nspname ~ '^(pgaq(_gate|_definer|_private|_store|_oracle)?|sys|dbms_.*)$'
    -- orafce has a dbms_output too, with some of the same signatures.
    and oid not in (
      select objid from pg_depend where classid = 'pg_namespace'::regclass and deptype = 'e')
), objects as (
  select 'routine' as kind, 'pg_proc'::regclass::oid as catalog, oid, pronamespace as namespace,
    proname as name, oid::regprocedure::text as signature,
    string_to_array(pgaq_private.installer_unnumbered(oidvectortypes(proargtypes)), ', ')
      as input_types,
    pronargs - pronargdefaults as required_inputs,
    -- What CREATE OR REPLACE cannot change.
    pgaq_private.installer_unnumbered(concat_ws(' ',
      prokind, pg_get_function_identity_arguments(oid), pg_get_function_result(oid))) as shape,
    proowner as owner, coalesce(proacl, acldefault('f', proowner)) as acl,
    proacl is null as has_default_acl, xmin::text as writer
  from pg_proc where pronamespace in (table schemas)
  union all
  select 'view', 'pg_class'::regclass::oid, c.oid, relnamespace, relname, c.oid::regclass::text,
    '{}', 0,
    (select string_agg(format('%I %s %s,', attname, atttypid::regtype, attcollation::regcollation),
       '' order by attnum)
     from pg_attribute where attrelid = c.oid),
    relowner, coalesce(relacl, acldefault('r', relowner)), false, c.xmin::text
  from pg_class c
  where relkind = 'v' and relnamespace <> 'pgaq_store'::regnamespace  -- those hold queues' rights
    and (relnamespace in (table schemas) or c.oid in (
      -- The Oracle layer marks the views that it keeps elsewhere.
      select objoid from pg_description
      where classoid = 'pg_class'::regclass
        and starts_with(description, 'pgaq: Oracle''s view of ')))
)
select o.*, n.nspname as schema,
  -- Nobody else keeps anything in a private schema. In the others, users may.
  n.nspname ~ '^pgaq_' as is_private,
  n.nspname = 'pgaq_store' and o.name ~ '^(?!t1_)[tr]\d+_' as is_copy,
  pgaq_private.installer_unnumbered(n.nspname || '.' || o.name) as family
from objects o join pg_namespace n on n.oid = o.namespace
where not (n.nspname = 'pgaq_private' and o.name ~ '^(installer_|installation$)')
  -- dbms_aq.register makes these for users' callbacks, so no release defines them.
  and not (n.nspname = 'pgaq_oracle' and o.name ~ '^callback_[0-9a-f]{32}$');

-- Those objects as the install found them. One is stale if it is pgaq's, and this release either
-- lacks it or cannot replace it in place.
create unlogged table pgaq_private.installer_found as
select *, false as is_ours, false as is_stale from pgaq_private.installer_objects with no data;

-- Those objects as this release defines them.
create unlogged table pgaq_private.installer_wanted (like pgaq_private.installer_objects);

-- Users' views and functions that use something stale, each with the statement that made it.
create unlogged table pgaq_private.installer_dependents (
  catalog oid, oid oid, owner oid, definition text
);

-- Whether some call would fit two functions of one name, given their input types and how many of
-- those have no default.
create function pgaq_private.installer_clash(a text[], a_required int, b text[], b_required int)
returns boolean language sql as $$
  select given <= least(cardinality(a), cardinality(b)) and a[:given] = b[:given]
  from greatest(a_required, b_required) given
$$;

-- Runs a statement as the owner of the object that it changes.
create function pgaq_private.installer_execute_as(owner oid, statement text) returns void
language plpgsql as $$
declare
  installer constant text := current_setting('role');
begin
  perform set_config('role', pg_get_userbyid(owner), true);
  execute statement;
  perform set_config('role', installer, true);
end $$;

create function pgaq_private.installer_remove_itself() returns void
language plpgsql as $$
begin
  drop view pgaq_private.installer_objects cascade;
  execute (
    select 'drop function ' || string_agg(oid::regprocedure::text, ', ') from pg_proc
    where pronamespace = 'pgaq_private'::regnamespace and starts_with(proname, 'installer_'));
  drop table pgaq_private.installer_files, pgaq_private.installer_found,
    pgaq_private.installer_wanted, pgaq_private.installer_dependents;
end $$;
