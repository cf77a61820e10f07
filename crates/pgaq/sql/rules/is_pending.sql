-- Whether a message still waits for its first attempt, and so holds its unique_key. `failures`
-- counts an attempt that is under way.
create or replace function pgaq_private.is_pending(failures int, cause_of_death text)
returns boolean language sql immutable as $$
  select failures = 0 and cause_of_death is null
$$;
