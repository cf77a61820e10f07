-- Whether the caller has a right on the queue that has this `rights` view; null if it is gone.
-- The session's role counts, and so does the one that called pgaq; see session/caller.sql.
create or replace function pgaq_private.may(rights regclass, privilege text) returns boolean
language sql stable as $$
  select pgaq_private.role_may(pgaq_private.session_role(), rights, privilege)
    or has_table_privilege(
      pgaq_private.calling_role(), rights, pgaq_private.table_privilege_for(privilege)) is true
$$;

-- A queue's rights are the privileges on an empty view, so that role membership, DROP OWNED and
-- pg_dump treat them as they do any other privilege.
create or replace function pgaq_private.role_may(role name, rights regclass, privilege text)
returns boolean language sql stable as $$
  select has_table_privilege(role, rights, pgaq_private.table_privilege_for(privilege))
$$;

-- The privilege on the view that stands for a right. Where there are several, any one will do.
create or replace function pgaq_private.table_privilege_for(privilege text) returns text
language sql immutable as $$
  select case privilege
    when 'enqueue' then 'insert'
    when 'dequeue' then 'delete'
    when 'manage' then 'update'
    when 'dequeue or manage' then 'delete, update'
    when 'any' then 'insert, delete, update'
  end
$$;
