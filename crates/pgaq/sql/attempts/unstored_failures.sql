-- The failures that a row does not show. Ask only about a row that is marked (its xmax is set)
-- or was leased. Whether xmax is set is all that can be read from it: it may be a multixact.
-- On a leased row it may be an ack that was rolled back, so there only the slot counts.
create or replace function pgaq_private.unstored_failures(lane int, delivery bigint, leased boolean) returns int
language plpgsql as $$
begin
  return greatest(
    coalesce(pgaq_private.read_slots('attempts', lane, delivery, pgaq_private.slot_tag(lane, delivery), 16), (not leased)::int),
    pgaq_private.block_failures(lane, delivery));
end $$;

-- Says how many there will be if this transaction rolls back.
create or replace function pgaq_private.record_attempt(lane int, delivery bigint, failures int) returns bigint
language sql as $$
  select pgaq_private.write_slots('attempts', lane, delivery, pgaq_private.slot_tag(lane, delivery) << 16 | least(failures, 65535))
$$;
