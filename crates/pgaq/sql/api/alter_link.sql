create or replace function pgaq.alter_link(name text, url text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  l pgaq_private.links;
begin
  perform pgaq_private.require_owner('alter a link');
  l := pgaq_private.link_named(coalesce(name, ''));
  perform pgaq_private.check_link_url(name, url);
  update pgaq_private.links set url = alter_link.url, checked_at = null, shapes = null, last_error = null where id = l.id;
  -- A route that diverged because the link led to the wrong database gets another look.
  update pgaq_private.routes set divergence = null where link_id = l.id;
end $$;
comment on function pgaq.alter_link is 'Points a link at the same database under another URL';
