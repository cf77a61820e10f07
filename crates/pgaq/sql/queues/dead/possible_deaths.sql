-- Ranges of a lane that hold its first `max_rows` unmoved dead, or all of them if that is null.
-- They leave out delayed messages, of which there may be very many: a message that has died by a
-- rollback was due, and the other dead have indexes.
create or replace function pgaq_private.possible_deaths(
  q pgaq_private.queues, lane int, max_rows int
) returns nummultirange language sql as $$
  select pgaq_store.live_ranges(q, lane)
    + pgaq_store.indexed_deaths(q, lane, lower(pgaq_private.all_positions()), max_rows)
$$;
