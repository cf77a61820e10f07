-- The start of an error, as one sentence.
create or replace function pgaq_gate.in_brief(error text) returns text
language sql immutable as $$
  select case when length(line) > 160 then left(line, 159) || '…' else rtrim(line, '.') || '.' end
  from btrim(regexp_replace(left(error, 1000), '\s+', ' ', 'g')) line
$$;
