-- Everything of pgaq's that can have privileges. `kind` is the word that GRANT knows it by.
create or replace function pgaq_private.own_objects()
returns table (kind text, catalog regclass, id oid, namespace oid, name text, acl aclitem[])
language sql stable as $$
  with schemas as (
    select s::oid from pgaq_private.open_schemas() s
    union all select unnest('{pgaq_private,pgaq_store}'::regnamespace[])
  )
  select 'schema', tableoid, oid, oid, oid::regnamespace::text, nspacl
  from pg_namespace where oid in (table schemas)
  union all
  select 'table', tableoid, oid, relnamespace, oid::regclass::text, relacl from pg_class
  where relacl is not null
    and (relnamespace in (table schemas) or oid in (select pgaq_private.open_views()))
  union all
  select 'routine', tableoid, oid, pronamespace, oid::regprocedure::text, proacl
  from pg_proc where proacl is not null and pronamespace in (table schemas)
  union all
  select 'type', tableoid, oid, typnamespace, oid::regtype::text, typacl
  from pg_type where typacl is not null and typnamespace in (table schemas)
$$;

-- A grantee as GRANT and REVOKE spell it. A list of privileges has 0 for PUBLIC.
create or replace function pgaq_private.grantee_in_sql(grantee oid) returns text
language sql stable as $$
  select case grantee when 0 then 'public' else grantee::regrole::text end
$$;
