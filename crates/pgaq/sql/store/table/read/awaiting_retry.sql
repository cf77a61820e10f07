-- The ids of the `max_rows` messages of a lane that have failed, and whose retries are due first.
create or replace function pgaq_store.awaiting_retry(
  q pgaq_private.queues, the_lane int, max_rows int
) returns bigint[] language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  return array(
    select id from pgaq_store.deliveries
    where track = the_lane and pgaq_private.is_delayed(due, clock) and failures > 0
      and not pgaq_private.is_leased(leased_until, clock)
    order by due limit max_rows);
end $$;
