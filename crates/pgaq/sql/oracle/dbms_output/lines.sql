-- A line of output is a notice, sent at once.

create or replace procedure dbms_output.put(item text) language plpgsql as $$
begin
  perform pgaq_oracle.save_open_line(concat(pgaq_oracle.open_line(), item));
end $$;

create or replace procedure dbms_output.put_line(item text) language plpgsql as $$
begin
  if pgaq_oracle.shows_output() then
    raise notice '%', concat(pgaq_oracle.open_line(), item);
  end if;
  perform pgaq_oracle.save_open_line('');
end $$;

create or replace procedure dbms_output.put(item anyelement) language plpgsql as $$
begin
  call dbms_output.put(item::text);
end $$;

create or replace procedure dbms_output.put_line(item anyelement) language plpgsql as $$
begin
  call dbms_output.put_line(item::text);
end $$;

create or replace procedure dbms_output.new_line() language plpgsql as $$
begin
  call dbms_output.put_line('');
end $$;

-- Nothing is buffered, so no size applies.
create or replace procedure dbms_output.enable(buffer_size numeric default null)
language sql as $$ select pgaq_oracle.switch_output(true) $$;

create or replace procedure dbms_output.disable()
language sql as $$ select pgaq_oracle.switch_output(false) $$;
