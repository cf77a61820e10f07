-- The privileges on pgaq's objects that pgaq.grant_queue does not give, or may not have given.
-- Mostly they come from default privileges under release 0.1.0. `queue` is null unless the
-- privilege is a right on a queue.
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
    when is_right then exists (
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

-- Notes that the owner has decided about a role's right on a queue, by granting or revoking it.
create or replace function pgaq_private.settle_doubt(
  q pgaq_private.queues, role text, privilege text
) returns void language sql as $$
  delete from pgaq_private.doubtful_rights
  where queue_id = q.id and grantee = role
    and privilege_type = upper(pgaq_private.table_privilege_for(privilege))
$$;
