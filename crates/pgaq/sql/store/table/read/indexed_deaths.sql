-- The positions of the first `max_rows` dead rows from position `start` on that an index can find,
-- or of all if that is null. Turns are left aside, as among dead letters. See
-- pgaq_private.possible_deaths for the others.
-- It is stable for the same reason as pgaq_store.inspect.
create or replace function pgaq_store.indexed_deaths(
  q pgaq_private.queues, the_lane int, start numeric, max_rows int
) returns nummultirange language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
  fewest_attempts constant int := pgaq_private.fewest_attempts(q);
begin
  return (
    select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from (
      select distinct pos, pgaq_private.without_turn(pos) as place from (
        -- They have expired,
        (select pos, leased_until from pgaq_store.deliveries
         where track = the_lane and pgaq_private.has_expired(expires_at, clock) offset 0)
        union all
        -- or their stored failures are enough, or will be with the one that their mark stands for,
        (select pos, leased_until from pgaq_store.deliveries
         where track = the_lane and failures > 0 and failures >= fewest_attempts - 1
           and pgaq_private.attempts_allowed(q.max_attempts, own_max_attempts, died_in)
             <= pgaq_private.failures_of(failures,
               pgaq_private.is_marked(xmax) and not pgaq_private.is_held(xmax), leased_until, null)
         offset 0)
        union all
        -- or they have lost a parent.
        select f.pos, null from pgaq_store.find(q, the_lane, array(
          select message_id from pgaq_private.dependencies where lost and queue_id = q.id)) f
      ) dead
      where pgaq_private.without_turn(pos) >= start
        and not pgaq_private.is_leased(leased_until, clock)
      order by place limit max_rows) first_dead);
end $$;
