-- An open writer's lock holds 32 bits of a position, and a distance in those must not go round.
create or replace function pgaq_private.max_ring_capacity()
returns bigint language sql immutable as $$
  select 2147483647
$$;

create or replace function pgaq_private.check_ring_capacity(ring text, capacity bigint)
returns void language plpgsql as $$
begin
  if capacity is null or capacity < 1 then
    raise exception 'ring "%": the capacity is %', ring, coalesce(capacity::text, 'null')
      using errcode = 'AQ006', hint = 'Allow at least one message.';
  elsif capacity > pgaq_private.max_ring_capacity() then
    raise exception 'ring "%": the capacity is %, past the limit of %',
      ring, capacity, pgaq_private.max_ring_capacity()
      using errcode = 'AQ007', hint = 'Choose a smaller one.';
  end if;
end $$;
