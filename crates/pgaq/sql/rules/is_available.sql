-- Whether the clock lets a message be delivered. Its key, its parents or its failures may not.
create or replace function pgaq_private.is_available(
  due timestamptz, expires_at timestamptz, clock timestamptz
) returns boolean language sql immutable as $$
  select pgaq_private.is_due(due, clock) and not pgaq_private.has_expired(expires_at, clock)
$$;
