-- Lets a role call the functions and read the views of the open schemas. That alone gives it
-- nothing on any queue: each definer function checks the caller's rights, and each view filters by
-- them. A role is admitted with its first right, and again by each install, for what is new.
create or replace function pgaq_private.admit_role(role regrole) returns void
language plpgsql as $$
declare
  schemas constant text := (select string_agg(s::text, ', ') from pgaq_private.open_schemas() s);
  views constant text := (select string_agg(v::text, ', ') from pgaq_private.open_views() v);
begin
  execute format('grant usage on schema %s to %s', schemas, role);
  execute format('grant execute on all routines in schema %s to %s', schemas, role);
  execute format('grant select on %s to %s', views, role);
end $$;

-- Gives every admitted role what has been added to the open schemas since.
create or replace function pgaq_private.readmit_roles() returns void
language plpgsql as $$
begin
  perform pgaq_private.admit_role(role) from pgaq_private.admitted_roles() role;
end $$;

-- Whether pgaq_private.admit_role would give the role nothing that it lacks.
create or replace function pgaq_private.is_admitted(role regrole) returns boolean
language sql stable as $$
  select not exists (
    select from (
      select nspacl, nspowner, 'USAGE' from pg_namespace
      where oid in (select pgaq_private.open_schemas())
      union all
      select proacl, proowner, 'EXECUTE' from pg_proc
      where pronamespace in (select pgaq_private.open_schemas())
      union all
      select relacl, relowner, 'SELECT' from pg_class
      where oid in (select pgaq_private.open_views())
    ) needed (acl, owner, privilege)
    where pg_has_role(owner, 'usage') and owner <> role
      and (acl @> makeaclitem(role, owner, privilege, false)) is not true)
$$;

create or replace function pgaq_private.admitted_roles() returns setof regrole
language sql stable as $$
  select given.grantee::regrole from pg_namespace n, aclexplode(n.nspacl) given
  where n.nspname = 'pgaq_gate' and given.privilege_type = 'USAGE'
    and given.grantee not in (0 /* PUBLIC */, n.nspowner)
$$;

-- The schemas that any role with a right on some queue may use. A schema of one of these names
-- that has another owner, or belongs to an extension such as orafce, is not pgaq's.
create or replace function pgaq_private.open_schemas() returns setof regnamespace
language sql stable as $$
  select oid::regnamespace from pg_namespace
  where nspname in (
      'pgaq', 'pgaq_gate', 'pgaq_definer',
      'pgaq_oracle', 'dbms_aq', 'dbms_aqadm', 'dbms_transform', 'dbms_output', 'sys')
    and nspowner = (select nspowner from pg_namespace where nspname = 'pgaq_private')
    and not exists (
      select from pg_depend
      where classid = 'pg_namespace'::regclass and objid = pg_namespace.oid and deptype = 'e')
$$;

-- The views of those schemas, and the ones that the Oracle layer keeps elsewhere and marks with a
-- comment.
create or replace function pgaq_private.open_views() returns setof regclass
language sql stable as $$
  select oid::regclass from pg_class
  where relkind = 'v' and relnamespace <> 'pgaq_store'::regnamespace
    and pg_has_role(relowner, 'usage')
    and (relnamespace in (select pgaq_private.open_schemas())
      or starts_with(obj_description(oid, 'pg_class'), 'pgaq: Oracle''s view of '))
$$;

-- PostgreSQL lets PUBLIC call every new function.
create or replace function pgaq_private.revoke_public() returns void
language plpgsql as $$
begin
  execute format('revoke all on all routines in schema pgaq_private, pgaq_store, %s from public',
    (select string_agg(s::text, ', ') from pgaq_private.open_schemas() s));
end $$;
