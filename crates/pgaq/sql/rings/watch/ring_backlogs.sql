-- For each reader: how many committed messages it has not read, the next of them, and that one's
-- failed attempts. Being stable, it sees all readers under one snapshot.
create or replace function pgaq_private.ring_backlogs(r pgaq_private.rings)
returns table (lane int, unread bigint, read_position bigint, next pgaq.message, failures int)
language plpgsql stable as $$
declare
  head constant bigint := pgaq_private.ring_head(r);
  known record;
  unsurveyed int8multirange;
  stored int8multirange;
  reader pgaq_private.ring_readers;
  pending int8multirange;
begin
  -- 1. Which positions hold a message? Only those past the last survey need a look.
  select * into known from pgaq_private.last_ring_survey(r);
  unsurveyed := pgaq_private.ring_wanted(r) * pgaq_private.span(known.surveyed + 1, head);
  stored := pgaq_private.span(null, known.surveyed) - known.abandoned
    + pgaq_private.ring_stored(r, unsurveyed, null, if_unknown => false);

  -- 2. Which of those has each reader yet to read?
  for reader in select * from pgaq_private.ring_readers_of(r) loop
    lane := reader.lane;
    pending := reader.unread * stored - pgaq_private.ring_redriven_for_others(r, lane);
    unread := pgaq_private.position_count(pending);
    read_position := coalesce(lower(pending) - 1, head);
    next := (pgaq_private.ring_fetch(r, lane, pending, 1))[1];
    failures := pgaq_private.ring_failures(reader.unread, pgaq_private.finished_ring_read(reader),
      pgaq_private.counter_value(reader.doomed), next.receipt::bigint);
    return next;
  end loop;
end $$;
