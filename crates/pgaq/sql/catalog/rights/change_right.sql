create or replace function pgaq_private.change_right(command text, queue text, role text, privilege text) returns regrole
language plpgsql as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'any');
  grantee constant regrole := (select oid from pg_roles where rolname = role);
begin
  perform pgaq_private.require_owner(format('change the rights on queue "%s"', queue));
  perform pgaq_private.check_privilege(privilege);
  if grantee is null then
    raise exception 'role "%" does not exist', role using errcode = 'undefined_object', hint = 'Create it with CREATE ROLE.';
  end if;
  perform pgaq_private.lock_catalog();
  execute format(command, pgaq_private.table_privilege_for(privilege), q.rights, grantee);
  return grantee;
end $$;
