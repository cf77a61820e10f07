-- Deletes some of a lane's processed messages whose retention is over, and says how many rows went.
create or replace function pgaq_store.sweep_retained(q pgaq_private.queues, the_lane int)
returns bigint language plpgsql as $$
declare
  max_rows constant int := 10000;  -- This keeps a round's transaction short.
  clock constant timestamptz := clock_timestamp();
  removed record;
begin
  -- They lie in the lane's negative, and their `due` is the end of their retention.
  with gone as (
    delete from pgaq_store.deliveries where ctid = any(array(
      select ctid from pgaq_store.deliveries
      where track = -the_lane and pgaq_private.has_come_due(due, clock)
      order by due limit max_rows for update skip locked))
    returning id, shared)
  select count(*) as size, array_agg(id) filter (where shared) as bodies into removed from gone;
  return removed.size + pgaq_store.reclaim_bodies(removed.bodies);
end $$;
