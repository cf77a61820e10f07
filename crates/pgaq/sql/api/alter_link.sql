create or replace function pgaq.alter_link(name text, url text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  l constant pgaq_private.links := pgaq_private.open_link(name, 'alter a link');
begin
  perform pgaq_private.check_link_url(name, url);
  -- What a daemon found under the old URL says nothing about the new one.
  update pgaq_private.links
  set url = alter_link.url, checked_at = null, shapes = null, last_error = null
  where id = l.id;
  -- A route that diverged because the link led to the wrong database gets another look.
  update pgaq_private.routes set divergence = null where link_id = l.id;
end $$;

comment on function pgaq.alter_link is $doc$
Points a link at the same database under another URL.

`url` is as for `create_link`. A route through the link that has diverged is tried again, in case
the old URL led to the wrong database.

Only the owner of pgaq may call it. It raises `AQ101` if the link does not exist.
$doc$;
