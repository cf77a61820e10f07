-- ALTER DEFAULT PRIVILEGES is meant for the owner's application tables, but applies to all that the
-- owner creates. On pgaq's objects it would be every right on every queue. So whoever creates one
-- takes those privileges back, in the same transaction.

-- The roles to which the owner's default privileges give anything, anywhere. Mostly there are none.
create or replace function pgaq_private.default_grantees() returns oid[]
language sql stable as $$
  select array_agg(distinct given.grantee)
  from pg_default_acl d, aclexplode(d.defaclacl) given
  where pg_get_userbyid(d.defaclrole) = current_user and given.grantee <> d.defaclrole
$$;

-- For one new object. `kind` is the word that GRANT knows it by.
create or replace function pgaq_private.revoke_defaults(kind text, name text) returns void
language plpgsql as $$
declare
  -- PUBLIC keeps the use of types, which PostgreSQL always gives, and users' functions need.
  grantees constant text := (
    select string_agg(pgaq_private.grantee_in_sql(grantee), ', ')
    from unnest(pgaq_private.default_grantees()) grantee
    where not (kind = 'type' and grantee = 0));
begin
  if grantees is not null then
    execute format('revoke all on %s %s from %s', kind, name, grantees);
  end if;
end $$;

-- For all that this transaction has created or replaced in one schema, or else in all of pgaq's.
-- It leaves out the views that hold queues' rights, which the transaction may have granted since.
create or replace function pgaq_private.revoke_defaults_from_new(schema regnamespace default null)
returns void language plpgsql as $$
declare
  grantees constant oid[] := pgaq_private.default_grantees();
  new record;
begin
  if grantees is null then
    return;
  end if;
  for new in
    select o.kind, o.name from pgaq_private.own_objects() o
    where o.namespace = coalesce(schema, o.namespace)
      and exists (select from aclexplode(o.acl) where grantee = any(grantees))
      and (o.catalog, o.id) not in (select 'pg_class'::regclass, rights from pgaq_private.queues)
      and pgaq_private.is_new_object(o.catalog, o.id)
  loop
    perform pgaq_private.revoke_defaults(new.kind, new.name);
  end loop;
end $$;

-- Whether this transaction created an object. ALTER and GRANT rewrite its own catalog row, but not
-- the one that ties it to its schema. A schema has no such row, so ask before granting on it.
create or replace function pgaq_private.is_new_object(catalog regclass, id oid) returns boolean
language sql stable as $$
  select 0 >= age(case catalog
    when 'pg_namespace'::regclass then (select xmin from pg_namespace where oid = id)
    else (
      select xmin from pg_depend
      where classid = catalog and objid = id and refclassid = 'pg_namespace'::regclass limit 1)
  end)
$$;
