-- Whether a message is under a lease that has not run out.
create or replace function pgaq_private.is_leased(leased_until timestamptz, clock timestamptz)
returns boolean language sql immutable as $$
  select leased_until is not null and leased_until > clock
$$;
