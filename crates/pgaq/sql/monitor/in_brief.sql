-- The start of an error, as one sentence of at most 160 characters, for a finding to quote.
create or replace function pgaq_gate.in_brief(error text) returns text language sql stable as $$
  select case
    when length(line) > longest then pgaq_gate.shorten(line, longest - length('...')) || '...'
    else rtrim(line, '.') || '.'
  end
  from (values (160)) limits (longest),
    btrim(regexp_replace(error, '[[:space:]]+', ' ', 'g')) line
$$;
