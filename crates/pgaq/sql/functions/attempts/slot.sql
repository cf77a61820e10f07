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

-- Two failing messages that share a slot would take it from each other for ever. So each count has
-- two copies, numbered 0 and 1, in slots that different bits of its tag pick.
create or replace function pgaq_private.spare_slot(tag bigint, copy int) returns regclass
language sql stable as $$ select ('pgaq_store.spares_' || ((tag >> (6 * copy)) & 63)::text)::regclass $$;
