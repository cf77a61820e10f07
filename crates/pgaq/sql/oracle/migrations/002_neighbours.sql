-- The extension orafce cannot be created in a database that has a schema dbms_output. So the layer
-- takes that name only on a server that does not offer orafce; see sys/output.sql.
do $$
begin
  if to_regnamespace('dbms_output') is null
    and not exists (select from pg_available_extensions where name = 'orafce')
  then
    create schema dbms_output;
    comment on schema dbms_output is 'Oracle''s DBMS_OUTPUT, as notices';
  end if;
end $$;

-- At most one row, which is written by whoever changes a system privilege or applies them all to a
-- new queue; see pgaq_oracle.lock_system_privileges.
create table pgaq_oracle.system_privileges_lock (the_row boolean primary key check (the_row));
