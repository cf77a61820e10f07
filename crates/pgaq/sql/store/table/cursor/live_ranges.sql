-- Ranges that hold every ready row, for those who read without taking. Rows behind a busy key
-- lie outside a cursor's ranges, so a lane that has any is read whole.
create or replace function pgaq_store.live_ranges(q pgaq_private.queues, the_lane int) returns nummultirange
language plpgsql as $$
declare
  c pgaq_private.cursor := pgaq_private.saved_cursor(the_lane);
begin
  if pg_is_in_recovery() then  -- where floors cannot be read
    return pgaq_private.all_positions();
  elsif (c.started_at > extract(epoch from clock_timestamp()) - 10) is not true then
    c := pgaq_private.floor_of(the_lane);
  end if;
  c := pgaq_store.catch_up(the_lane, c, clock_timestamp());
  return case when c.keys is null then c.ranges else pgaq_private.all_positions() end;
end $$;
