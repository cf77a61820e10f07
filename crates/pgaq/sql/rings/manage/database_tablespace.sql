-- The name of the tablespace that a table is in if none is given.
create or replace function pgaq_private.database_tablespace()
returns text language sql stable as $$
  select t.spcname::text from pg_database d join pg_tablespace t on t.oid = d.dattablespace
  where d.datname = current_database()
$$;
