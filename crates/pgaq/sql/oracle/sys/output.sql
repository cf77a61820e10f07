-- Oracle's DBMS_OUTPUT. A line is a notice, sent at once.
--
-- The procedures are in sys because the schema dbms_output may be orafce's. What orafce has there
-- are functions, which CALL refuses, and they keep their lines in a buffer.

create or replace procedure sys.put(item text) language plpgsql as $$
begin
  perform pgaq_oracle.save_open_line(concat(pgaq_oracle.open_line(), item));
end $$;

create or replace procedure sys.put_line(item text) language plpgsql as $$
begin
  if pgaq_oracle.shows_output() then
    raise notice '%', concat(pgaq_oracle.open_line(), item);
  end if;
  perform pgaq_oracle.save_open_line('');
end $$;

create or replace procedure sys.put(item anyelement)
language plpgsql as 'begin call sys.put(item::text); end';

create or replace procedure sys.put_line(item anyelement)
language plpgsql as 'begin call sys.put_line(item::text); end';

create or replace procedure sys.new_line()
language plpgsql as $$ begin call sys.put_line(''); end $$;

-- Nothing is buffered, so no size applies.
create or replace procedure sys.enable_output(buffer_size numeric default null)
language sql as 'select pgaq_oracle.switch_output(true)';

create or replace procedure sys.disable_output()
language sql as 'select pgaq_oracle.switch_output(false)';
