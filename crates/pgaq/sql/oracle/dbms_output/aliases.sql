-- The procedures of sys/output.sql under Oracle's own names, if the schema is pgaq's to fill:
-- it is there, pgaq's owner owns it, and it is no extension's.
do $$
begin
  if not exists (
    select from pg_namespace n
    where nspname = 'dbms_output' and pg_get_userbyid(nspowner) = current_user
      and not exists (
        select from pg_depend
        where classid = 'pg_namespace'::regclass and objid = n.oid and deptype = 'e'))
  then
    return;
  end if;

  create or replace procedure dbms_output.put(item text)
  language plpgsql as 'begin call sys.put(item); end';

  create or replace procedure dbms_output.put(item anyelement)
  language plpgsql as 'begin call sys.put(item); end';

  create or replace procedure dbms_output.put_line(item text)
  language plpgsql as 'begin call sys.put_line(item); end';

  create or replace procedure dbms_output.put_line(item anyelement)
  language plpgsql as 'begin call sys.put_line(item); end';

  create or replace procedure dbms_output.new_line()
  language plpgsql as 'begin call sys.new_line(); end';

  create or replace procedure dbms_output.enable(buffer_size numeric default null)
  language plpgsql as 'begin call sys.enable_output(); end';

  create or replace procedure dbms_output.disable()
  language plpgsql as 'begin call sys.disable_output(); end';
end $$;
