create schema pgaq_definer;
comment on schema pgaq_definer is
  'pgaq''s definer functions, as they are told who calls them. Not a public interface.';

-- Proof of who calls a definer function; see session/caller.sql. An argument is checked before the
-- function changes the role, so a caller can pass no name but its own. Without USAGE nobody can
-- make a column of this type, in which to keep a proof for later or for another role.
create domain pgaq_definer.caller as name check (value = current_user);
revoke all on domain pgaq_definer.caller from public;

-- Release 0.1.0 let ALTER DEFAULT PRIVILEGES apply to the views that hold queues' rights. These are
-- the rights that may have come from that, and that nobody has confirmed with pgaq.grant_queue.
create table pgaq_private.doubtful_rights (
  queue_id int references pgaq_private.queues on delete cascade,
  grantee name,  -- 'public' for PUBLIC
  privilege_type text,
  primary key (queue_id, grantee, privilege_type)
);

-- A right is doubtful if the default privileges give it. They may have been changed since, but then
-- they have left the same privilege on pgaq's catalog, or SELECT on the view.
insert into pgaq_private.doubtful_rights
select distinct q.id,
  case given.grantee when 0 then 'public' else pg_get_userbyid(given.grantee) end,
  given.privilege_type
from pgaq_private.queues q join pg_class v on v.oid = q.rights, aclexplode(v.relacl) given
where given.grantee <> v.relowner and given.privilege_type in ('INSERT', 'DELETE', 'UPDATE')
  and ((given.grantee, given.privilege_type) in (
      select a.grantee, a.privilege_type from pg_default_acl d, aclexplode(d.defaclacl) a
      where d.defaclrole = v.relowner and d.defaclobjtype = 'r'
        and d.defaclnamespace in (0, v.relnamespace)
      union all
      select a.grantee, a.privilege_type from pg_class c, aclexplode(c.relacl) a
      where c.oid = 'pgaq_private.queues'::regclass)
    or given.grantee in (
      select a.grantee from aclexplode(v.relacl) a where a.privilege_type = 'SELECT'));
