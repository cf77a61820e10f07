-- The rows of the view pgaq.daemons.
create or replace function pgaq_gate.daemons()
returns table (name text, seen_at timestamptz)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
begin
  if not pg_is_in_recovery() then  -- The table is unlogged, so a standby cannot read it.
    return query select d.name, d.seen_at from pgaq_private.daemons d;
  end if;
end $$;

-- Refuses a caller who could not do a daemon's work.
create or replace function pgaq_private.require_daemon() returns void language plpgsql stable as $$
begin
  if not exists (select from pgaq_private.queues where pgaq_private.may(rights, 'manage')) then
    perform pgaq_private.require_owner('run a daemon without the manage right on some queue');
  end if;
end $$;
