create or replace function pgaq.create_link(
  name text, url text, if_not_exists boolean default false
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a link');
  perform pgaq_private.check_name('link', name);
  perform pgaq_private.check_link_url(name, url);

  -- An insert that conflicts would still use up an id, so it is tried only for a new name.
  insert into pgaq_private.links (name, url) select create_link.name, url
  where not exists (select from pgaq_private.links known where known.name = create_link.name)
  on conflict do nothing;
  if not found and if_not_exists is not true then
    raise exception 'link "%" already exists', name
      using errcode = 'AQ102', hint = 'Change it with pgaq.alter_link.';
  end if;
end $$;

comment on function pgaq.create_link is $doc$
Gives a name to another database, so that routes can lead to it.

`url` is a connection URL, or a string of `keyword=value` pairs, of at most 2,000 characters. It
must not hold a password: the daemon finds that as psql would, in `~/.pgpass` or `PGPASSWORD`.
The role that it logs in as needs the `enqueue` right on each destination queue. Nothing connects
yet; `test_link` does. With `if_not_exists`, a link of this name is left as it is.

Only the owner of pgaq may call it. It raises `AQ102` if the link exists already, and `AQ006` for a
URL that is not valid or holds a password.
$doc$;
