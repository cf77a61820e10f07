-- An error as it is stored.
create or replace function pgaq_private.error_text(error text)
returns text language sql stable as $$
  select pgaq_gate.shorten(
    pgaq_private.restore_characters(error), pgaq_gate.limit_of('error_length'))
$$;

-- The server refuses a parameter with a character that its encoding lacks, before any function
-- could step in, and a client cannot tell which those are. So for a database in an encoding such as
-- LATIN1, a client writes each character of an error that is not ASCII as <U+00FC>. This puts back
-- those that the database can hold. UTF8 and SQL_ASCII can hold them all, and get no such text.
create or replace function pgaq_private.restore_characters(value text)
returns text language plpgsql stable strict as $$
declare
  code text;
begin
  if getdatabaseencoding() in ('UTF8', 'SQL_ASCII') then
    return value;
  end if;
  for code in
    select distinct match[1] from regexp_matches(value, '<U[+]([0-9A-F]{4,6})>', 'g') match
  loop
    begin
      value := replace(value, '<U+' || code || '>', unistr(e'\\+' || lpad(code, 6, '0')));
    exception when data_exception or syntax_error then
      null;  -- The encoding lacks it, or it is no character at all. It stays as it was written.
    end;
  end loop;
  return value;
end $$;
