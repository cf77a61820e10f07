create or replace function sys.is_open(portal refcursor) returns boolean
return exists (select from pg_catalog.pg_cursors where name = portal::text);

-- A cursor's variable is null until it is opened, and after it is closed.
create or replace function sys.require_open(portal refcursor) returns void language plpgsql as $$
begin
  if portal is null then
    raise exception 'ORA-01001: invalid cursor' using errcode = 'invalid_cursor_name';
  end if;
end $$;
