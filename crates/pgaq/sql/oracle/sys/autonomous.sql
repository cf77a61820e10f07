-- Calls a procedure on the second connection, where it has a transaction of its own. `arguments`
-- are literals. It gives the texts of the `results` that the procedure writes to its parameters.
-- The packages' variables go there and back, since in Oracle it is all one session.
create or replace function sys.call_autonomously(routine text, arguments text[], results int)
returns text[] language plpgsql as $$
declare
  who constant text := format('the autonomous transaction of %s', routine);
  call constant text := format('call %s(%s)', routine, array_to_string(arguments, ', '));
  columns constant text := (select string_agg('c' || n, ', ') from generate_series(1, results) n);
  dblink constant regnamespace := pgaq_oracle.connect_loopback(who);
  written text[];
begin
  perform pgaq_oracle.on_loopback(who, format(
    'select set_config(''search_path'', %L, false) || set_config(''timezone'', %L, false)
       || set_config(''lock_timeout'', %L, false) || pgaq_oracle.keep_values(%L)
       || set_config(''application_name'', %L, false) || pgaq_oracle.take_settings(%L)',
    pgaq_oracle.callers_path(), current_setting('timezone'), pgaq_oracle.longest_lock_wait(),
    pgaq_oracle.package_values(), current_setting('application_name'),
    pgaq_oracle.shared_settings()), null::text);

  -- A CALL may commit only if it is all that is sent.
  if results = 0 then
    execute format('select %s.dblink_exec($1, $2)', dblink) using pgaq_oracle.loopback_name(), call;
  else
    execute format('select array[%s] from %s.dblink($1, $2) answer (%s text)',
      columns, dblink, replace(columns, ',', ' text,'))
    into written using pgaq_oracle.loopback_name(), call;
  end if;

  perform pgaq_oracle.fetch_package_values(who);
  return written;
exception
  when connection_exception or operator_intervention or query_canceled then
    perform pgaq_oracle.disconnect_loopback(dblink);
    raise;
  when others then
    perform pgaq_oracle.fetch_package_values(who);
    raise;
end $$;

create or replace function pgaq_oracle.fetch_package_values(who text)
returns bigint language plpgsql as $$
begin
  return pgaq_oracle.keep_values(
    pgaq_oracle.on_loopback(who, 'select pgaq_oracle.package_values()', null::jsonb));
end $$;
