-- Whether a payload is too small to pass any limit, so that the fast paths need not call
-- pgaq_private.check_content. The tightest is that on depth: a level takes at least 8 bytes. A
-- value that comes from a table may still be compressed, and then its size says nothing.
create or replace function pgaq_private.is_small(payload jsonb) returns boolean
language sql stable as $$
  select pgaq_private.is_small_size(pg_column_size(payload))
    and pg_column_compression(payload) is null
$$;

-- The same for a payload that is known not to be compressed, as none in an array is.
create or replace function pgaq_private.is_small_size(bytes int) returns boolean
language sql immutable as $$
  select bytes < 500
$$;
