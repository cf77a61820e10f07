-- The checks that pgaq.grant_queue and pgaq.revoke_queue share. Gives the role.
create or replace function pgaq_private.grantee_named(
  q pgaq_private.queues, role text, privilege text
) returns regrole language plpgsql stable as $$
declare
  grantee constant regrole := (select oid from pg_roles where rolname = role);
begin
  perform pgaq_private.require_owner(format('change the rights on queue "%s"', q.name));
  perform pgaq_private.check_privilege(privilege);
  if grantee is null then
    raise exception 'role "%" does not exist', role
      using errcode = 'undefined_object', hint = 'Create it with CREATE ROLE.';
  end if;
  return grantee;
end $$;

-- Whether this very role was given the right, rather than some role of which it is a member.
-- Null if this transaction's snapshot is too old to tell.
create or replace function pgaq_private.is_granted(
  q pgaq_private.queues, role regrole, privilege text
) returns boolean language sql stable as $$
  select exists (
    select from aclexplode(c.relacl) given
    where given.grantee = role
      and given.privilege_type = upper(pgaq_private.table_privilege_for(privilege)))
  from pg_class c where c.oid = q.rights and pgaq_private.is_surely_current(c.xmax)
$$;
