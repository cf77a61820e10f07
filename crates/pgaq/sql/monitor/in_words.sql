create or replace function pgaq_gate.in_words(span interval) returns text
language sql immutable as $$
  select case when s < 120 then s || ' s' when s < 7200 then s / 60 || ' min' when s < 172800 then s / 3600 || ' h' else s / 86400 || ' days' end
  from (select extract(epoch from span)::bigint) seconds (s)
$$;
