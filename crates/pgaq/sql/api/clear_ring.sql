create or replace function pgaq.clear_ring(name text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return pgaq_private.ring_purge(pgaq_private.open_queue(name, 'manage'));
end $$;
comment on function pgaq.clear_ring is 'Discards every message, read or not, and says how many were unread, summed over the readers';
