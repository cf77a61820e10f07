-- Moves a lane's floor up to the first untouched row whose turn it is. It returns the positions at
-- which a take would look, for the rest of housekeeping.
create or replace function pgaq_store.keep_floor(q pgaq_private.queues, the_lane int)
returns nummultirange language plpgsql as $$
declare
  -- Messages that came and went leave no trace in the ranges, but dead rows in the indexes. So a
  -- floor that has not changed is renewed too, when it is old or was slow to use.
  max_age_in_seconds constant int := 10;
  slow constant interval := interval '2 ms';
  clock constant timestamptz := clock_timestamp();
  was constant pgaq_private.cursor := pgaq_private.floor_of(the_lane);
  c pgaq_private.cursor := pgaq_store.catch_up(the_lane, was, clock);
  had_many_arrivals constant boolean := c.trimmed_at is null;
  reached constant numeric :=
    pgaq_store.first_in_turn(the_lane, c, c.ranges, clock, pass_marked => true);
begin
  c := pgaq_store.trim(the_lane, c, reached, clock);
  if had_many_arrivals
    or c.ranges <> was.ranges
    or c.trimmed_at > was.trimmed_at + max_age_in_seconds
    or clock_timestamp() > clock + slow
  then
    perform pgaq_private.raise_floor(the_lane, c);
  end if;
  return c.ranges + pgaq_store.key_heads(the_lane, c, clock);
end $$;
