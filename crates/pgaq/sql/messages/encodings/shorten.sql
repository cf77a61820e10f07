-- The start of a text, of at most `max_length` characters. In SQL_ASCII the server counts bytes,
-- and `left` alone could cut a character of UTF-8 in two, which no client could read. There the
-- last such character goes whole.
create or replace function pgaq_gate.shorten(value text, max_length int)
returns text language sql stable as $$
  select case
    when getdatabaseencoding() = 'SQL_ASCII' and length(value) > max_length
      then regexp_replace(left(value, max_length), e'[\\xc0-\\xff][\\x80-\\xbf]*$', '')
    else left(value, max_length)
  end
$$;
