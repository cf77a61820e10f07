create or replace function pgaq.create_link(name text, url text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a link'), pgaq_private.check_name('link', name), pgaq_private.check_link_url(name, url);
  insert into pgaq_private.links (name, url) values (name, url) on conflict do nothing;
  if not found then
    raise exception 'link "%" already exists', name using errcode = 'AQ102', hint = 'Change it with pgaq.alter_link.';
  end if;
end $$;
comment on function pgaq.create_link is 'Names another database, for routes to lead to';
