-- Whether a LIKE pattern matches only itself, so that an index can find it.
create or replace function pgaq_private.is_literal(pattern text)
returns boolean language sql immutable as $$
  select pattern is not null and translate(pattern, e'%_\\', '') = pattern
$$;
