-- The failures that a row does not show. Ask only about a row that is marked (its xmax is set)
-- or was leased. Whether xmax is set is all that can be read from it: it may be a multixact.
-- On a leased row it may be an ack that was rolled back, so there only the slot counts.
create or replace function pgaq_private.unfolded_failures(lane int, delivery bigint, leased boolean) returns int
language plpgsql as $$
declare
  tag constant bigint := pgaq_private.slot_tag(lane, delivery);
  entry bigint := pg_sequence_last_value(pgaq_private.slot('attempts', lane, delivery));
begin
  for copy in 0..1 loop
    exit when entry >> 16 = tag;
    entry := pg_sequence_last_value(pgaq_private.spare_slot(tag, copy));
  end loop;
  return greatest(
    case when entry >> 16 = tag then entry & 65535 when leased then 0 else 1 end,
    pgaq_private.block_failures(lane, delivery));
end $$;

-- Says how many there will be if this transaction rolls back.
create or replace function pgaq_private.stake_failures(lane int, delivery bigint, failures int) returns bigint
language plpgsql as $$
declare
  tag constant bigint := pgaq_private.slot_tag(lane, delivery);
  entry constant bigint := setval(pgaq_private.slot('attempts', lane, delivery), tag << 16 | least(failures, 65535));
begin
  return setval(pgaq_private.spare_slot(tag, 1), setval(pgaq_private.spare_slot(tag, 0), entry));
end $$;
