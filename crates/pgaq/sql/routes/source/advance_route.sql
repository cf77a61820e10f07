-- Ends step 3 of a handover (see begin_handover): stores the token that the destination gave the
-- batch, and counts its messages. A route inside one database has no token.
create or replace function pgaq_gate.advance_route(
  route uuid, token uuid, accepted bigint, rejected bigint, bytes bigint
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  r constant pgaq_private.routes := (pgaq_private.open_route(route, 'manage')).r;
begin
  perform pgaq_private.store_progress(r, null, token, accepted, rejected, bytes);
end $$;
