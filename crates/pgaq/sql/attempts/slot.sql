-- Counting attempts without autonomous transactions.
--
-- A rollback undoes every write but two. The row keeps the aborted locker in xmax, which records
-- a first failure for free. And setval stays, so each later delivery writes its count into the
-- slot that the delivery's number picks from a pool of sequences. A tag says whose count it is:
-- a message that loses its slot to another gets extra tries, never fewer.
create or replace function pgaq_private.slot(pool text, lane int, delivery bigint) returns regclass
language sql stable as $$ select ('pgaq_store.' || pool || '_' || (((delivery & 255) + lane::bigint * 101) & 255)::text)::regclass $$;

create or replace function pgaq_private.slot_tag(lane int, delivery bigint) returns bigint
language sql immutable as $$ select hashint8extended(delivery, lane) & ((1::bigint << 46) - 1) $$;

-- Two failing messages that share a slot would take it from each other for ever. So each entry has
-- two copies, numbered 0 and 1, in slots that different bits of its tag pick.
create or replace function pgaq_private.spare_slot(pool text, lane int, delivery bigint, copy int) returns regclass
language sql stable as $$
  select ('pgaq_store.spare_' || pool || '_' || ((pgaq_private.slot_tag(lane, delivery) >> (6 * copy)) & 63)::text)::regclass
$$;

create or replace function pgaq_private.write_slots(pool text, lane int, delivery bigint, entry bigint) returns bigint
language sql as $$
  select setval(pgaq_private.spare_slot(pool, lane, delivery, 1),
    setval(pgaq_private.spare_slot(pool, lane, delivery, 0), setval(pgaq_private.slot(pool, lane, delivery), entry)))
$$;

-- An entry is a tag above a value of so many bits. Gives the value, or null if no slot has the tag.
create or replace function pgaq_private.read_slots(pool text, lane int, delivery bigint, tag bigint, bits int) returns bigint
language plpgsql as $$
declare
  entry bigint := pg_sequence_last_value(pgaq_private.slot(pool, lane, delivery));
begin
  for copy in 0..1 loop
    exit when entry >> bits = tag;
    entry := pg_sequence_last_value(pgaq_private.spare_slot(pool, lane, delivery, copy));
  end loop;
  return case when entry >> bits = tag then entry - (tag << bits) end;
end $$;
