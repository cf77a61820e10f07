create or replace function pgaq.revoke_queue(queue text, role text, privilege text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'any');
  grantee constant regrole := pgaq_private.grantee_named(q, role, privilege);
begin
  perform pgaq_private.lock_catalog();
  if pgaq_private.is_granted(q, grantee, privilege) is not false then
    execute format(
      'revoke %s on %s from %s', pgaq_private.table_privilege_for(privilege), q.rights, grantee);
  end if;
  perform pgaq_private.settle_doubt(q, grantee, privilege);
end $$;

comment on function pgaq.revoke_queue is $doc$
Takes back a right that `grant_queue` gave.

The role keeps a right that it inherits from another. Only the owner of pgaq may call it.
$doc$;
