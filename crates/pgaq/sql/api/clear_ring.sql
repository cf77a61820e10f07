create or replace function pgaq.clear_ring(name text)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  return pgaq_private.ring_purge(pgaq_private.open_ring(name, 'manage'));
end $$;

comment on function pgaq.clear_ring is $doc$
Discards every message of a ring, read or not.

Returns how many were unread, summed over the readers. It waits for open reads. Dead letters stay,
and a write that commits later is still delivered.

Needs the `manage` right, and READ COMMITTED (`AQ018`).
$doc$;
