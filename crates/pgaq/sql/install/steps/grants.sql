-- finish.sql gives every function and view the usual rights, which is right for a new one only.
-- This gives each of the others the rights that it had, or that the one it replaces had.
create function pgaq_private.installer_restore_grants() returns void
language plpgsql as $$
declare
  -- A restore without privileges lets PUBLIC call everything, which is nobody's choice.
  were_lost constant boolean := (
    select count(*) filter (where has_default_acl) > count(*) / 2
    from pgaq_private.installer_found where schema = 'pgaq_private');
  change text;
begin
  for change in
    with pairs as (
      select distinct on (o.kind, o.oid) o.signature, o.acl, f.acl as earlier_acl,
        case o.kind when 'view' then 'table' else 'routine' end as kind,
        f.is_ours and (f.has_default_acl or were_lost) as was_never_set
      from pgaq_private.installer_objects o
        join pgaq_private.installer_found f
          on (f.kind, f.schema, f.name) = (o.kind, o.schema, o.name)
      where f.oid = o.oid or f.is_stale
      -- Itself, or else the overload that answered the same calls.
      order by o.kind, o.oid, f.oid = o.oid desc, pgaq_private.installer_clash(
        o.input_types, o.required_inputs, f.input_types, f.required_inputs) desc
    )
    select format(c.statement, c.privilege_type, p.kind, p.signature,
      case c.grantee when 0 then 'public' else c.grantee::regrole::text end,
      case when c.is_grantable then 'with grant option' end)
    from pairs p, lateral (
      with has as (select grantee, privilege_type, is_grantable from aclexplode(p.acl)),
        had as (select grantee, privilege_type, is_grantable from aclexplode(p.earlier_acl))
      select 1 as turn, 'revoke %s on %s %s from %s' as statement, *
      from (table has except table had) gained
      union all
      select 2, 'grant %s on %s %s to %s %s', * from (table had except table has) lost) c
    where p.acl <> p.earlier_acl and not p.was_never_set
    order by c.turn
  loop
    execute change;
  end loop;
end $$;
