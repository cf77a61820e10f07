create or replace function pgaq.test_link(name text)
returns text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  l constant pgaq_private.links := pgaq_private.open_link(name, 'test a link');
begin
  return (pgaq_private.far_shapes(l)).via;
end $$;

comment on function pgaq.test_link is $doc$
Raises an error unless pgaq answers behind a link.

SQL cannot open a connection by itself. So this uses dblink if that is installed, through the
foreign server with the link's name if there is one. Otherwise it waits up to 10 seconds for a
running daemon's next look, and then uses what a daemon found in the last minute. It returns who
asked: `dblink` or `daemon`. The command `pgaq link test` needs neither.

Only the owner of pgaq may call it. It raises `AQ101` if the link does not exist, `AQ105` if it does
not work, and `AQ106` if there is neither dblink nor a daemon's report.
$doc$;
