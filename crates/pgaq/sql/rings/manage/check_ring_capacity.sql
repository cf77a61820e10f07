create or replace function pgaq_private.check_ring_capacity(ring text, capacity bigint) returns void
language plpgsql as $$
begin
  if capacity is null or capacity < 1 then
    raise exception 'ring "%": the capacity is %', ring, coalesce(capacity::text, 'null') using errcode = 'AQ006', hint = 'Allow at least one message.';
  elsif capacity > 2147483647 then
    raise exception 'ring "%": the capacity is %, past the limit of 2147483647', ring, capacity using errcode = 'AQ007', hint = 'Choose a smaller one.';
  end if;
end $$;
