-- What dead letters of one cause have in common: the gist of the error, with `#` for each id and
-- number, since those mostly name the message. A status code names the cause, and stays.
create or replace function pgaq_private.error_group(error text, reason text)
returns text language plpgsql stable as $$
declare
  blanks constant text := e' \t\r\n';
  whole constant text := btrim(error, blanks);
  gist constant text :=
    split_part(whole, e'\n', case when whole like 'Traceback %' then -1 else 1 end);
begin
  return coalesce(
    nullif(regexp_replace(btrim(pgaq_gate.shorten(gist, 200), blanks),
      '[0-9a-f]{8,}(?:-[0-9a-f]{4,})*|(?<![[:<:]](?:http |status |code |ora-)|[0-9])[0-9]+',
      '#', 'gi'), ''),
    '(' || reason || ', with no error recorded)');
end $$;
