-- What converted code keeps for its session, each under pgaq.oracle_<name>:
--   error                                    the error of the handler that is calling a routine;
--   action, client_identifier, client_info   what SYS_CONTEXT gives;
--   date_format                              NLS_DATE_FORMAT, in PostgreSQL's letters;
--   path                                     the search path from before a script's owners;
--   package_<hash>                           a package's variable; see sys/package_values.sql;
--   starting_<hash>                          set while a package is initialized.

create or replace function pgaq_oracle.setting(name text)
returns text language sql stable as $$
  select nullif(current_setting('pgaq.oracle_' || name, true), '')
$$;

create or replace function pgaq_oracle.save_setting(
  name text, value text, for_transaction boolean default false
) returns void language sql as $$
  select set_config('pgaq.oracle_' || name, coalesce(value, ''), for_transaction)
$$;

-- What an autonomous routine's connection takes over, and the way to do that.
create or replace function pgaq_oracle.shared_settings()
returns jsonb language sql stable as $$
  select jsonb_object_agg(name, pgaq_oracle.setting(name))
  from unnest('{error, action, client_identifier, client_info, date_format}'::text[]) name
$$;

create or replace function pgaq_oracle.take_settings(settings jsonb)
returns bigint language sql as $$
  select count(pgaq_oracle.save_setting(key, value)) from jsonb_each_text(settings)
$$;
