create or replace function pgaq.grant_queue(queue text, role text, privilege text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'any');
  grantee constant regrole := pgaq_private.grantee_named(q, role, privilege);
begin
  -- A repeated declaration takes no lock, so it waits for nobody, and nobody waits for it.
  if pgaq_private.is_granted(q, grantee, privilege) and pgaq_private.is_admitted(grantee)
    and not pgaq_private.has_doubt(q, grantee)
  then
    return;
  end if;

  -- Two GRANTs on one object at once fail, and each rewrites catalog rows even if it gives nothing
  -- new. So callers take turns, and grant only what is missing.
  perform pgaq_private.lock_catalog();
  if pgaq_private.is_granted(q, grantee, privilege) is not true then
    execute format(
      'grant %s on %s to %s', pgaq_private.table_privilege_for(privilege), q.rights, grantee);
  end if;
  if not pgaq_private.is_admitted(grantee) then
    perform pgaq_private.admit_role(grantee);
  end if;
  perform pgaq_private.settle_doubt(q, grantee, privilege);
end $$;

comment on function pgaq.grant_queue is $doc$
Gives a role the right `enqueue`, `dequeue` or `manage` on a queue or ring.

No right includes another. Members of the role inherit it, as they do any privilege. With its first
right, a role may also call pgaq's functions and read its views, which show only the queues that it
has a right on. Only the owner of pgaq may call it.
$doc$;
