-- The privileges on pgaq's objects that pgaq.grant_queue does not give, or may not have given.
-- Mostly they come from default privileges under release 0.1.0, or from those that applied while a
-- dump was restored. `queue` is null unless the privilege is a right on a queue.
create or replace function pgaq_private.stray_rights()
returns table (grantee oid, privilege_type text, kind text, name text, queue text)
language sql stable as $$
  select given.grantee, given.privilege_type, o.kind, o.name,
    case when is_right then q.name::text collate "default" end
  from pgaq_private.own_objects() o
    left join pgaq_private.queues q on o.kind = 'table' and q.rights = o.id
    left join pg_class c on o.kind = 'table' and c.oid = o.id
    join pg_namespace n on n.oid = o.namespace,
    aclexplode(o.acl) given,
    lateral (
      select n.nspname in ('pgaq_private', 'pgaq_store') as is_closed,
        q.id is not null and given.privilege_type in ('INSERT', 'DELETE', 'UPDATE') as is_right) f
  where pg_get_userbyid(given.grantee) <> current_user and given.grantee <> given.grantor and case
    when is_right then pgaq_private.came_by_default(o.acl, given.grantee, given.privilege_type)
      or exists (
        select from pgaq_private.doubtful_rights d
        where (d.queue_id, d.privilege_type) = (q.id, given.privilege_type) and d.grantee =
          case given.grantee when 0 then 'public' else pg_get_userbyid(given.grantee) end)
    when o.kind = 'type' then false  -- using a type gives nothing
    when is_closed then true
    -- The open schemas may hold users' objects too, and any role may be let in to call and read.
    when o.kind = 'schema' then given.privilege_type = 'CREATE' and n.nspname like 'pgaq%'
    when o.kind = 'table' then case
      when c.relkind <> 'v' then n.nspname = 'pgaq_oracle'
      else given.privilege_type <> 'SELECT'
        or given.grantee not in (select pgaq_private.admitted_roles())
          and given.grantee = any(pgaq_private.default_grantees())
    end
  end
$$;

-- Whether a right in the `acl` of a queue's rights view looks like the work of default privileges.
-- A restore applies them to every table, and no code of pgaq's runs meanwhile. They leave two marks
-- that pgaq.grant_queue does not: SELECT on the view, and the same privilege on pgaq's catalog.
create or replace function pgaq_private.came_by_default(acl aclitem[], role oid, privilege text)
returns boolean language sql stable as $$
  select exists (
      select from aclexplode(acl) given
      where (given.grantee, given.privilege_type) = (role, 'SELECT'))
    and exists (
      select from pg_class c, aclexplode(c.relacl) given
      where c.oid = 'pgaq_private.queues'::regclass and c.relowner <> role
        and (given.grantee, given.privilege_type) = (role, privilege))
$$;

-- Whether the owner has yet to decide about some right that a role has on a queue.
create or replace function pgaq_private.has_doubt(q pgaq_private.queues, role regrole)
returns boolean language sql stable as $$
  select exists (
      select from pgaq_private.doubtful_rights
      where queue_id = q.id and grantee = pg_get_userbyid(role))
    or exists (select from pgaq_private.rights_by_default(q, role))
$$;

-- The table privileges that stand for a role's rights on a queue, and came by default.
create or replace function pgaq_private.rights_by_default(q pgaq_private.queues, role regrole)
returns setof text language sql stable as $$
  select given.privilege_type from pg_class v, aclexplode(v.relacl) given
  where v.oid = q.rights and given.grantee = role
    and given.privilege_type in ('INSERT', 'DELETE', 'UPDATE')
    and pgaq_private.came_by_default(v.relacl, role, given.privilege_type)
$$;

-- Notes that the owner has decided about a role's right on a queue, by granting or revoking it.
create or replace function pgaq_private.settle_doubt(
  q pgaq_private.queues, role regrole, privilege text
) returns void language plpgsql as $$
declare
  by_default constant text[] := array(select pgaq_private.rights_by_default(q, role));
begin
  -- The mark on the view covers all three rights. So it gives way to a row for each.
  if cardinality(by_default) > 0 then
    insert into pgaq_private.doubtful_rights
    select q.id, pg_get_userbyid(role), unnest(by_default) on conflict do nothing;
    execute format('revoke select on %s from %s cascade', q.rights, role);
  end if;

  delete from pgaq_private.doubtful_rights
  where queue_id = q.id and grantee = pg_get_userbyid(role)
    and privilege_type = upper(pgaq_private.table_privilege_for(privilege));
end $$;
