-- Whether a message holds this lower-case text, in any case. A null needle is in every message.
-- The correlation and the key have the collation "C", under which lower() knows only ASCII.
create or replace function pgaq_private.mentions(
  needle text, payload jsonb, bytes bytea, headers jsonb, correlation text, key text
) returns boolean language sql stable as $$
  select needle is null or 0 < strpos(
    lower(
      concat_ws(e'\n', payload, headers, correlation, key, encode(bytes, 'escape'))
      collate "default"),
    needle)
$$;
