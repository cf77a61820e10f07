-- The values of packages' variables, which last for the session.
--
-- A setting would be the simple place for one, but a rollback undoes a setting, and in Oracle it
-- leaves a variable be. A prepared statement is the one thing of any size that a session keeps
-- through a rollback. So a value is kept in one's text, which is read and never run. Some drivers
-- drop all prepared statements after a rollback, so a setting holds it too.

create or replace function pgaq_oracle.value_key(variable text) returns text
immutable return 'package_' || md5(variable);

create or replace function sys.package_value(variable text)
returns text language plpgsql stable as $$
declare
  key constant text := pgaq_oracle.value_key(variable);
  encoded constant text := coalesce(
    (select split_part(statement, '*', 2) from pg_catalog.pg_prepared_statements
     where name = 'pgaq_' || key),
    pgaq_oracle.setting(key));
begin
  if encoded = ':lost' then
    raise exception 'the first value of % was not converted from Oracle', variable
      using errcode = 'feature_not_supported';
  end if;
  return convert_from(decode(substr(nullif(encoded, ':null'), 2), 'hex'), 'UTF8');
end $$;

create or replace function sys.lose_package_value(variable text)
returns void language sql as $$
  select pgaq_oracle.keep_value(pgaq_oracle.value_key(variable), ':lost')
$$;

create or replace function sys.set_package_value(variable text, value text)
returns void language sql as $$
  select pgaq_oracle.keep_value(pgaq_oracle.value_key(variable),
    ':' || coalesce(encode(convert_to(value, 'UTF8'), 'hex'), 'null'))
$$;

create or replace function pgaq_oracle.keep_value(key text, encoded text)
returns void language plpgsql as $$
begin
  if encoded !~ '^:[0-9a-z]*$' then
    raise exception 'this is no package''s value' using errcode = 'AQ006';
  elsif exists (select from pg_catalog.pg_prepared_statements where name = 'pgaq_' || key) then
    execute format('deallocate %I', 'pgaq_' || key);
  end if;
  execute format('prepare %I as select /*%s*/', 'pgaq_' || key, encoded);
  perform pgaq_oracle.save_setting(key, encoded);
end $$;

-- Whether this version of a package has yet to be initialized. If that then fails, the mark that it
-- has begun is undone with the rest.
create or replace function sys.starts_package(initializer text, version text)
returns boolean language plpgsql as $$
declare
  mark constant text := 'starting_' || md5(initializer);
begin
  if pgaq_oracle.setting(mark) = version then
    return false;
  end if;
  perform pgaq_oracle.save_setting(mark, version, for_transaction => true);
  return sys.package_value(initializer) is distinct from version;
end $$;

-- All values, for the second connection of an autonomous routine, and the way to take them over.
create or replace function pgaq_oracle.package_values()
returns jsonb language sql stable as $$
  select jsonb_object_agg(substr(name, length('pgaq_') + 1), split_part(statement, '*', 2))
  from pg_catalog.pg_prepared_statements where starts_with(name, 'pgaq_package_')
$$;

create or replace function pgaq_oracle.keep_values(all_values jsonb)
returns bigint language sql as $$
  select count(pgaq_oracle.keep_value(key, value)) from jsonb_each_text(all_values)
$$;
