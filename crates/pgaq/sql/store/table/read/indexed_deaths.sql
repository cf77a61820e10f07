-- The positions of the first `max_rows` dead rows from position `start` on that an index can find,
-- or of all if that is null. These rows need not be due, so a lane's live ranges may leave them
-- out. Together with those ranges, they cover all the dead that nobody has moved.
create or replace function pgaq_store.indexed_deaths(
  q pgaq_private.queues, the_lane int, start numeric, max_rows int
) returns nummultirange language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  return (
    select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from (
      select distinct pos from (
        -- They have expired,
        (select pos, leased_until from pgaq_store.deliveries
         where track = the_lane and pgaq_private.has_expired(expires_at, clock) offset 0)
        union all
        -- or they wait for a retry that a lowered max_attempts has taken from them,
        (select pos, leased_until from pgaq_store.deliveries
         where track = the_lane and failures > 0 and failures >= q.max_attempts offset 0)
        union all
        -- or they have lost a parent.
        select f.pos, null from pgaq_store.find(q, the_lane, array(
          select message_id from pgaq_private.dependencies where lost and queue_id = q.id)) f
      ) dead
      where pos >= start and not pgaq_private.is_leased(leased_until, clock)
      order by pos limit max_rows) first_dead);
end $$;
