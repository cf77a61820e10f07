-- The state of a message for one consumer. Every view and every count gets it from here.
create or replace function pgaq_private.state_of(
  is_retained boolean, is_in_flight boolean, cause_of_death text,
  due timestamptz, id bigint, gated boolean, clock timestamptz
) returns text language sql stable as $$
  select case
    when is_retained then 'processed'
    when is_in_flight then 'in flight'
    when cause_of_death is not null then 'dead'
    when not pgaq_private.is_due(due, clock) then 'waiting'
    when gated and pgaq_private.is_blocked(id) then 'waiting'
    else 'ready'
  end
$$;
