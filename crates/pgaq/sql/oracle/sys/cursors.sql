create or replace function sys.is_open(portal refcursor) returns boolean
return exists (select from pg_catalog.pg_cursors where name = portal::text);
