create or replace function pgaq.revoke_stray_rights(role text default null) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  stray record;
  revoked bigint := 0;
begin
  perform pgaq_private.require_owner('revoke rights');
  perform pgaq_private.lock_catalog();
  for stray in
    select s.kind, s.name, s.grantee, string_agg(s.privilege_type, ', ') as privileges, count(*)
    from pgaq_private.stray_rights() s
    where role is null or pgaq_private.grantee_in_sql(s.grantee) in (role, quote_ident(role))
    group by s.kind, s.name, s.grantee
  loop
    execute format('revoke %s on %s %s from %s cascade',
      stray.privileges, stray.kind, stray.name, pgaq_private.grantee_in_sql(stray.grantee));
    revoked := revoked + stray.count;
  end loop;
  return revoked;
end $$;

comment on function pgaq.revoke_stray_rights is $doc$
Revokes the privileges that `doctor` reports as `stray_rights`, and says how many they were.

They are the privileges on pgaq's own tables, sequences and functions, and the rights on queues that
default privileges may have given under release 0.1.0. To keep one of those rights, first confirm it
with `grant_queue`. `role` is the one role to revoke from, or `public`; by default it is all.

Only the owner of pgaq may call it.
$doc$;
