-- A large batch would push its own messages out of their slots, and fail for ever. So it also
-- writes one entry for each block of 16 deliveries: a tag, the highest count, and who has it.
create or replace function pgaq_private.block_slot(lane int, block bigint) returns regclass
language sql stable as $$ select ('pgaq_store.blocks_' || ((block + lane::bigint * 101) & 127)::text)::regclass $$;

create or replace function pgaq_private.record_batch_attempt(lane int, deliveries bigint[], unfolded jsonb) returns void
language plpgsql as $$
begin
  perform setval(pgaq_private.block_slot(lane, block), (pgaq_private.slot_tag(lane, block) >> 11) << 28 | (least(failures, 4095) << 16) | members)
  from (
    select distinct on (1) delivery >> 4 as block, pgaq_private.attempt(0, delivery, unfolded) as failures, bit_or(1 << (delivery & 15)::int) as members
    from unnest(deliveries) delivery group by 1, 2 order by 1, 2 desc) highest;
end $$;

create or replace function pgaq_private.block_failures(lane int, delivery bigint) returns int
language plpgsql as $$
declare
  entry constant bigint := pg_sequence_last_value(pgaq_private.block_slot(lane, delivery >> 4));
begin
  return case when entry >> 28 = pgaq_private.slot_tag(lane, delivery >> 4) >> 11 and (entry >> (delivery & 15)::int) & 1 = 1
    then (entry >> 16) & 4095 end;
end $$;
