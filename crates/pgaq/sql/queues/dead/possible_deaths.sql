-- Ranges of a lane that hold its first `max_rows` unmoved dead, or all of them if that is null.
--
-- The simple way is to read the whole lane, but that may be millions of healthy messages. Most dead
-- rows have an index, and those that died by several rollbacks lie where attempts are noted. Only
-- where one attempt is allowed can a mark alone mean death, and no index finds a mark.
--
-- Being stable, it shares its caller's snapshot, and so cannot miss a message that is being moved.
create or replace function pgaq_private.possible_deaths(
  q pgaq_private.queues, lane int, max_rows int
) returns nummultirange language sql stable as $$
  select pgaq_store.indexed_deaths(q, lane, lower(pgaq_private.all_positions()), max_rows)
    + case
      when pgaq_private.fewest_attempts(q) > 1
      then pgaq_store.likely_failures(q, lane, live => '{}')
      else pgaq_store.due_ranges(q, lane)
    end
$$;
