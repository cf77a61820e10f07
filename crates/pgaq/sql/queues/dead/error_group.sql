-- What dead letters of one cause have in common: the first line of the error, with `#` for each
-- UUID and number, since those mostly name the message. A status code names the cause, and stays.
create or replace function pgaq_private.error_group(error text, reason text)
returns text language sql stable as $$
  select coalesce(
    nullif(btrim(regexp_replace(
      pgaq_gate.shorten(split_part(btrim(error, e' \r\n'), e'\n', 1), 200),
      '[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<!http |status |code |ora-|[0-9])[0-9]+',
      '#', 'gi'), e' \r'), ''),
    '(' || reason || ', with no error recorded)')
$$;
