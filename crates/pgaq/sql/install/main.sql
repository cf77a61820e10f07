-- Installs or upgrades pgaq. It is one statement, so it takes effect whole or not at all, and it
-- leaves every setting and the role as it found them.
do $pgaq_install$
declare
  -- The path and the text of each file, sorted by path. The statement goes on below them.
  files constant text[] := array[:files];
  settings constant jsonb := pg_catalog.jsonb_build_object(
    'search_path', 'pg_catalog, pg_temp',
    'client_min_messages', 'warning',
    'check_function_bodies', 'off',
    'standard_conforming_strings', 'on',
    'quote_all_identifiers', 'off',
    'jit', 'off',
    -- begin.sql chooses these two.
    'lock_timeout', pg_catalog.current_setting('lock_timeout'),
    'role', pg_catalog.current_setting('role'));
  callers_settings constant jsonb := (
    select pg_catalog.jsonb_object_agg(name, pg_catalog.current_setting(name))
    from pg_catalog.jsonb_object_keys(settings) name);
  file text[];
begin
  perform pg_catalog.set_config(key, value, true) from pg_catalog.jsonb_each_text(settings);

  foreach file slice 1 in array files loop
    if file[1] ~ '^install/(begin|objects|run|steps/)' then
      execute file[2];
    end if;
  end loop;
  insert into pgaq_private.installer_files
  select row_number() over (order by pgaq_private.installer_stage(files[n][1]), n), files[n][1],
    pgaq_private.installer_as_loaded(files[n][1], files[n][2])
  from generate_subscripts(files, 1) n;

  perform pgaq_private.installer_run(:version);
  perform pgaq_private.installer_remove_itself();

  perform set_config(key, value, true) from jsonb_each_text(callers_settings);
end $pgaq_install$;
