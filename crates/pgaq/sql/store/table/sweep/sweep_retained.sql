create or replace function pgaq_store.sweep_retained(q pgaq_private.queues, the_lane int) returns bigint
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  removed record;
begin
  with gone as (
    delete from pgaq_store.deliveries where ctid = any(array(
      select ctid from pgaq_store.deliveries where track = -the_lane and due <= clock order by due limit 10000 for update skip locked))
    returning id, shared)
  select count(*) as size, array_agg(id) filter (where shared) as bodies into removed from gone;
  return removed.size + pgaq_store.reclaim_bodies(removed.bodies);
end $$;
