-- The rows of the view pgaq.daemons.
create or replace function pgaq_gate.daemons()
returns table (name text, seen_at timestamptz)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  if not pg_is_in_recovery() then  -- The table is unlogged, so a standby cannot read it.
    return query select d.name, d.seen_at from pgaq_private.daemons d;
  end if;
end $$;
