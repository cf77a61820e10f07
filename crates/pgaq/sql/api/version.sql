create or replace function pgaq.version() returns text
language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  -- A dump without data has the installer's record, and not the row.
  select coalesce((select array_to_string(version, '.') from pgaq_private.release),
    pgaq_private.installation() ->> 'version')
$$;

comment on function pgaq.version is $doc$
Gives the release of pgaq that is installed in this database, such as `0.2.0`.
$doc$;
