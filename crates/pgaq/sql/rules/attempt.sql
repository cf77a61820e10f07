-- The number of the attempt that starts now. `unfolded` maps delivery numbers to the failures
-- that their rows do not show.
create or replace function pgaq_private.attempt(failures int, delivery bigint, unfolded jsonb) returns int
language sql stable as $$
  select failures + 1 + case when unfolded is null then 0 else coalesce((unfolded ->> delivery::text)::int, 0) end
$$;
