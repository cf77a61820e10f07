-- Visibility IMMEDIATE commits a call apart from its caller's transaction. PostgreSQL has no
-- autonomous transactions, so the call is made on a second connection, through dblink and the
-- foreign server pgaq_loopback.

-- The value of an expression, computed and committed on that connection. `model` gives its type.
create or replace function pgaq_oracle.autonomously(queue text, expression text, model anyelement)
returns anyelement language plpgsql as $$
declare
  -- The server cannot see that this session waits for the other, so a deadlock between the two
  -- must end by a timeout.
  longest_lock_wait constant text := '10s';
  -- Each role has a connection of its own, since that logs in as the role.
  connection constant text :=
    'pgaq_' || (select oid from pg_catalog.pg_roles where rolname = current_user);
  dblink constant regnamespace := pgaq_oracle.connect_loopback(queue, connection);
  callers_path constant text := (
    select coalesce(string_agg(quote_ident(s), ', '), 'pg_catalog')
    from unnest(current_schemas(false)) s where s !~ '^pg_temp');
  result alias for $0;
begin
  execute format('select value from %s.dblink($1, $2) answer (value %s)', dblink, pg_typeof(model))
  into result
  using connection, format('set local lock_timeout = %L; set local search_path = %s; select %s',
    longest_lock_wait, callers_path, expression);
  return result;
exception
  when connection_exception or operator_intervention or query_canceled then
    -- The next call connects afresh.
    execute format('select %s.dblink_disconnect($1)', dblink) using connection;
    raise;
  -- The queue is missing or stopped there, though this transaction found it in order.
  when sqlstate 'AQ001' or sqlstate 'AQ003' or sqlstate 'AQ004' then
    raise exception
      'queue "%": visibility IMMEDIATE cannot see that this transaction created or started it',
      queue
      using errcode = 'object_not_in_prerequisite_state',
        hint = 'Commit after the calls of dbms_aqadm.';
end $$;

-- Opens the connection of this name unless it is open, and gives dblink's schema.
create or replace function pgaq_oracle.connect_loopback(queue text, connection text)
returns regnamespace language plpgsql as $$
declare
  dblink constant regnamespace := pgaq_oracle.require_loopback(queue);
  who_are_you constant text :=
    'select current_database() || extract(epoch from pg_postmaster_start_time())';
  is_open boolean;
  leads_here boolean;
begin
  execute format('select $1 = any(%s.dblink_get_connections())', dblink) into is_open
  using connection;
  if is_open then
    return dblink;
  end if;
  execute format('select %s.dblink_connect($1, ''pgaq_loopback'')', dblink) using connection;

  -- A copy of a database keeps the original's foreign server, and would fill the original's queues.
  execute format('select there = (%s) from %s.dblink($1, $2) answer (there text)',
    who_are_you, dblink)
  into leads_here using connection, who_are_you;
  if not leads_here then
    execute format('select %s.dblink_disconnect($1)', dblink) using connection;
    raise exception 'queue "%": the server pgaq_loopback leads to another database', queue
      using errcode = 'object_not_in_prerequisite_state',
        hint = 'Mend its host, port and dbname with ALTER SERVER.';
  end if;
  return dblink;
end $$;

-- Gives dblink's schema, or says how to set the loopback up.
create or replace function pgaq_oracle.require_loopback(queue text)
returns regnamespace language plpgsql stable as $$
declare
  dblink constant regnamespace := (
    select extnamespace from pg_catalog.pg_extension where extname = 'dblink');
begin
  if dblink is null
    or not exists (select from pg_catalog.pg_foreign_server where srvname = 'pgaq_loopback')
  then
    raise exception 'queue "%": visibility IMMEDIATE needs a second connection to this database, '
      'and none is set up', queue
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
