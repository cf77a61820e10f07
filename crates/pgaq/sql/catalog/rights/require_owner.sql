-- Refuses the action, such as 'create a queue', to all but the members of the role that owns pgaq.
create or replace function pgaq_private.require_owner(action text) returns void
language plpgsql stable as $$
begin
  if not pgaq_private.is_owner() then
    raise exception 'role "%" may not %', pgaq_private.caller(), action
      using errcode = 'insufficient_privilege',
        hint = format('Only members of "%s", which owns pgaq, may.', current_user);
  end if;
end $$;

-- Only definer functions get here, and inside those current_user is pgaq's owner.
create or replace function pgaq_private.is_owner() returns boolean
language sql stable as $$
  select pg_has_role(pgaq_private.session_role(), current_user, 'usage')
    or pg_has_role(pgaq_private.calling_role(), current_user, 'usage') is true
$$;
