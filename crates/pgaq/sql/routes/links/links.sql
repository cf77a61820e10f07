-- The rows of the view pgaq.links.
create or replace function pgaq_gate.links()
returns table (name text, url text, created_at timestamptz, checked_at timestamptz, last_error text)
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select name, url, created_at, checked_at, pgaq_gate.legible(last_error)
  from pgaq_private.links
  where pgaq_private.may_see_link(id)
$$;
