-- Moves a lane's floor up to the first untouched row whose turn it is, and gives the ranges that are left.
create or replace function pgaq_store.keep_floor(q pgaq_private.queues, the_lane int) returns nummultirange
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  was constant pgaq_private.cursor := pgaq_private.floor_of(the_lane);
  c pgaq_private.cursor := pgaq_store.catch_up(the_lane, was, clock);
  arrivals constant boolean := c.trimmed_at is null;
begin
  c := pgaq_store.trim(the_lane, c, pgaq_store.first_in_turn(the_lane, c.ranges, c.gated_from, clock, for_floor => true), clock);
  -- Messages that came and went leave no trace in the ranges, so an idle floor is renewed now and then too.
  if arrivals or c.ranges <> was.ranges or c.trimmed_at > was.trimmed_at + 10 or clock_timestamp() > clock + interval '2 ms' then
    perform pgaq_private.raise_floor(the_lane, c);
  end if;
  return c.ranges + pgaq_store.key_heads(the_lane, c, clock);
end $$;
