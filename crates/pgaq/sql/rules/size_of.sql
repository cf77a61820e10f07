-- A message's size in bytes when it is not compressed. `#> '{}'` unpacks a stored value.
create or replace function pgaq_private.size_of(payload jsonb, bytes bytea, headers jsonb)
returns int language sql stable as $$
  select coalesce(pg_column_size(payload #> '{}'), 0)
    + coalesce(octet_length(bytes), 0)
    + coalesce(pg_column_size(headers #> '{}'), 0)
$$;
