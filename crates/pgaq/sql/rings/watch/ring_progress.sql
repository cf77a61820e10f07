-- Where a reader stands, for one who only looks. `live` and `dead` divide the unread positions up
-- to the head between them. The other three are what pgaq_private.ring_failures takes.
create or replace function pgaq_private.ring_progress(
  q pgaq_private.queues, r pgaq_private.rings, lane int,
  out live int8multirange, out dead int8multirange,
  out unread int8multirange, out tries bigint, out dead_run bigint
) language plpgsql as $$
declare
  reader pgaq_private.ring_readers;
begin
  select * into reader from pgaq_private.ring_reader(r, lane);
  tries := pgaq_private.finished_ring_read(reader);
  dead_run := pgaq_private.counter_value(reader.doomed);
  -- The place is read again, so that an attempt that has just committed is not taken for a failure.
  select again.unread into unread from pgaq_private.ring_reader(r, lane) again;
  dead := pgaq_private.ring_dead_positions(q, r, unread, tries, dead_run);
  live := unread * pgaq_private.span(null, pgaq_private.ring_head(r)) - dead;
end $$;
