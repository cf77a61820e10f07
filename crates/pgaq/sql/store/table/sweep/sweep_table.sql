-- Deletes rows of q's table that nothing leads to: those of lanes given up by a purge, a drop or
-- an unsubscribe, and bodies that outlived their deliveries.
create or replace function pgaq_store.sweep_table(q pgaq_private.queues) returns bigint
language plpgsql as $$
declare
  swept bigint;
  first_body constant bigint := (select min(id) from pgaq_store.bodies);
  any_body constant bigint := first_body + floor(random() * ((select max(id) from pgaq_store.bodies) - first_body));
begin
  -- One statement, so that a row is never seen without the catalog entry of its lane.
  with recursive present (lane) as (
    select min(lane) from pgaq_store.deliveries
    union all
    select (select min(d.lane) from pgaq_store.deliveries d where d.lane > p.lane) from present p where p.lane is not null
  ), abandoned as (
    select lane from present where abs(lane) not in (
      select lane from pgaq_private.queues where lane is not null union all select lane from pgaq_private.consumers)
  )
  delete from pgaq_store.deliveries where ctid = any(array(
    select d.ctid from abandoned a, lateral (select ctid from pgaq_store.deliveries where lane = a.lane for update skip locked) d
    limit 20000));
  get diagnostics swept = row_count;

  -- The oldest, and a stretch at random, so that a slow subscriber's backlog hides none for ever.
  return swept + pgaq_store.reclaim_bodies(array(
    select b.id from unnest(array[first_body, any_body]) start,
      lateral (select id from pgaq_store.bodies where id >= start order by id limit 1000) b));
end $$;
