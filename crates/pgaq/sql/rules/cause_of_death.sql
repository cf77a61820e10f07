-- Why a message is dead, or null. Dead is computed, since the transaction that would move the
-- message to its exception queue often rolls back as well.
create or replace function pgaq_private.cause_of_death(
  max_attempts int, failures int, id bigint, gated boolean,
  expires_at timestamptz, leased_until timestamptz, clock timestamptz
) returns text language sql stable as $$
  select case
    when pgaq_private.is_leased(leased_until, clock) then null
    when failures >= max_attempts then 'max_attempts'
    when pgaq_private.has_expired(expires_at, clock) then 'expired'
    when gated and pgaq_private.has_lost_parent(id) then 'dependency'
  end
$$;
