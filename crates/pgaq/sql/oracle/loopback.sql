-- A second connection to this database, through dblink and the foreign server pgaq_loopback.
-- `who` says what needs it, for an error.

-- Each role has a connection of its own, since that logs in as the role.
create or replace function pgaq_oracle.loopback_name() returns text
stable return 'pgaq_' || (select oid from pg_catalog.pg_roles where rolname = current_user);

-- The server cannot see that this session waits for the other, so a deadlock between the two must
-- end by a timeout.
create or replace function pgaq_oracle.longest_lock_wait() returns text immutable return '10s';

create or replace function pgaq_oracle.callers_path() returns text
stable return (
  select coalesce(string_agg(quote_ident(s), ', '), 'pg_catalog')
  from unnest(current_schemas(false)) s where s !~ '^pg_temp');

-- The one value that `statements` give there. `model` gives its type.
create or replace function pgaq_oracle.on_loopback(who text, statements text, model anyelement)
returns anyelement language plpgsql as $$
declare
  dblink constant regnamespace := pgaq_oracle.connect_loopback(who);
  result alias for $0;
begin
  execute format('select value from %s.dblink($1, $2) answer (value %s)', dblink, pg_typeof(model))
  into result using pgaq_oracle.loopback_name(), statements;
  return result;
exception when connection_exception or operator_intervention or query_canceled then
  perform pgaq_oracle.disconnect_loopback(dblink);
  raise;
end $$;

create or replace function pgaq_oracle.loopback_is_open(dblink regnamespace)
returns boolean language plpgsql as $$
declare
  is_open boolean;
begin
  execute format('select $1 = any(%s.dblink_get_connections())', dblink) into is_open
  using pgaq_oracle.loopback_name();
  return is_open is true;
end $$;

-- The next call then connects afresh.
create or replace function pgaq_oracle.disconnect_loopback(dblink regnamespace)
returns void language plpgsql as $$
begin
  if pgaq_oracle.loopback_is_open(dblink) then
    execute format('select %s.dblink_disconnect($1)', dblink) using pgaq_oracle.loopback_name();
  end if;
end $$;

-- Opens the connection unless it is open, and gives dblink's schema.
create or replace function pgaq_oracle.connect_loopback(who text)
returns regnamespace language plpgsql as $$
declare
  dblink constant regnamespace := pgaq_oracle.loopback_schema(who);
  who_are_you constant text :=
    'select current_database() || extract(epoch from pg_postmaster_start_time())';
  leads_here boolean;
begin
  if pgaq_oracle.loopback_is_open(dblink) then
    return dblink;
  end if;
  execute format('select %s.dblink_connect($1, ''pgaq_loopback'')', dblink)
  using pgaq_oracle.loopback_name();

  -- A copy of a database keeps the original's foreign server, and would fill the original's queues.
  execute format('select there = (%s) from %s.dblink($1, $2) answer (there text)',
    who_are_you, dblink)
  into leads_here using pgaq_oracle.loopback_name(), who_are_you;
  if not leads_here then
    perform pgaq_oracle.disconnect_loopback(dblink);
    raise exception '%: the server pgaq_loopback leads to another database', who
      using errcode = 'object_not_in_prerequisite_state',
        hint = 'Mend its host, port and dbname with ALTER SERVER.';
  end if;
  return dblink;
end $$;

-- Gives dblink's schema, or says how to set the loopback up.
create or replace function pgaq_oracle.loopback_schema(who text)
returns regnamespace language plpgsql stable as $$
declare
  dblink constant regnamespace := (
    select extnamespace from pg_catalog.pg_extension where extname = 'dblink');
begin
  if dblink is null
    or not exists (select from pg_catalog.pg_foreign_server where srvname = 'pgaq_loopback')
  then
    raise exception '% needs a second connection to this database, and none is set up', who
      using errcode = 'object_not_in_prerequisite_state', hint = format(
        'As an administrator: create extension dblink; '
        'create server pgaq_loopback foreign data wrapper dblink_fdw '
        'options (host ''localhost'', port %L, dbname %L); '
        'grant usage on foreign server pgaq_loopback to %3$I; '
        'create user mapping for %3$I server pgaq_loopback options (user %3$L, password ''...'');',
        current_setting('port'), current_database(), current_user);
  end if;
  return dblink;
end $$;
