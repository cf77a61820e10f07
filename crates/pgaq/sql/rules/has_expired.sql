-- Whether a message's expiration has passed. The index of expiry times can serve this.
create or replace function pgaq_private.has_expired(expires_at timestamptz, clock timestamptz)
returns boolean language sql immutable as $$
  select expires_at is not null and expires_at <= clock
$$;
