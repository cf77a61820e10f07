create or replace function pgaq.revoke_queue(queue text, role text, privilege text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.change_right('revoke %s on %s from %s', queue, role, privilege);
end $$;
comment on function pgaq.revoke_queue is 'Takes back a right that grant_queue gave';
