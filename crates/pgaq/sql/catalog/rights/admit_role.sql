-- The schemas whose functions and views any role with a right on some queue may use. Each
-- definer function in them checks the caller's rights itself, and each view filters by them.
create or replace function pgaq_private.open_schemas() returns setof regnamespace
language sql stable as $$
  select oid::regnamespace from pg_namespace
  where nspname in ('pgaq', 'pgaq_gate', 'pgaq_oracle', 'dbms_aq', 'dbms_aqadm', 'dbms_transform', 'dbms_output', 'sys')
    and nspowner = (select nspowner from pg_namespace where nspname = 'pgaq_private')
$$;

create or replace function pgaq_private.admit_role(role regrole) returns void
language plpgsql as $$
declare
  schemas constant text := (select string_agg(s::text, ', ') from pgaq_private.open_schemas() s);
  views constant text := (
    select string_agg(oid::regclass::text, ', ') from pg_class
    where relkind = 'v' and pg_has_role(relowner, 'usage')
      -- The Oracle layer marks the views that it keeps in other schemas.
      and (relnamespace in (select pgaq_private.open_schemas()) or starts_with(obj_description(oid, 'pg_class'), 'pgaq: ')));
begin
  execute format('grant usage on schema %1$s to %2$s; grant execute on all routines in schema %1$s to %2$s; grant select on %3$s to %2$s',
    schemas, role, views);
end $$;

create or replace function pgaq_private.admitted_roles() returns setof regrole
language sql stable as $$
  select a.grantee::regrole from pg_namespace n, aclexplode(n.nspacl) a
  where n.nspname = 'pgaq_gate' and a.grantee not in (0, n.nspowner) and a.privilege_type = 'USAGE'
$$;

-- PostgreSQL lets PUBLIC call every new function.
create or replace function pgaq_private.revoke_public() returns void
language plpgsql as $$
begin
  execute format('revoke all on all routines in schema pgaq_private, pgaq_store, %s from public',
    (select string_agg(s::text, ', ') from pgaq_private.open_schemas() s));
end $$;
