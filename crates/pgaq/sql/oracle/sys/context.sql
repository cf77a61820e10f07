-- DBMS_APPLICATION_INFO, and the part of SYS_CONTEXT that reads it. The module is PostgreSQL's
-- application_name, so it shows in pg_stat_activity.

create or replace function sys.context(attribute text)
returns text language sql stable as 'select pgaq_oracle.setting(attribute)';

create or replace procedure sys.set_context(attribute text, value text)
language sql as 'select pgaq_oracle.save_setting(attribute, value)';

create or replace procedure sys.set_module(module_name text, action_name text) language sql as $$
  select set_config('application_name', coalesce(module_name, ''), false),
    pgaq_oracle.save_setting('action', action_name)
$$;
