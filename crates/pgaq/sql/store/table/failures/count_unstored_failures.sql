-- How many of a lane's first rows have failures that they do not show, if there are more than a
-- take would store in passing. Otherwise 0.
create or replace function pgaq_store.count_unstored_failures(q pgaq_private.queues, the_lane int)
returns bigint language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  n constant pgaq_private.lane_notes := pgaq_private.notes_of(the_lane);
  likely constant nummultirange :=
    pgaq_store.likely_failures(q, the_lane, pgaq_store.live_ranges(q, the_lane));
  rows constant bigint := (
    select count(*) from (
      select from pgaq_store.counted_rows(q, the_lane, likely, n, clock) d
      where d.failures > d.stored_failures and not d.is_held
        and not pgaq_private.may_retry(d.cause_of_death, d.due, d.needs_note, n.room, clock)
      limit pgaq_private.attempts_limit('rows_to_store')) blocked);
begin
  return case when rows > pgaq_private.attempts_limit('few_rows') then rows else 0 end;
end $$;
