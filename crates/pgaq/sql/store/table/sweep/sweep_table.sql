-- Deletes some of the rows of q's table that nothing leads to, and says how many.
create or replace function pgaq_store.sweep_table(q pgaq_private.queues)
returns bigint language plpgsql as $$
declare
  deliveries constant bigint := pgaq_store.sweep_abandoned_lanes(q);
begin
  return deliveries + pgaq_store.sweep_bodies();
end $$;

-- The rows of lanes that were given up by a purge, a drop or an unsubscribe.
create or replace function pgaq_store.sweep_abandoned_lanes(q pgaq_private.queues)
returns bigint language plpgsql as $$
declare
  max_rows constant int := 20000;  -- This keeps a round's transaction short.
  swept bigint;
begin
  -- It is one statement, so that a row is never seen without the catalog entry of its lane.
  delete from pgaq_store.deliveries where ctid = any(array(
    select d.ctid from (
      select lane from pgaq_store.lanes_present(q.table_id) lane
      where pgaq_private.queue_of_lane(lane) is null offset 0
    ) abandoned, lateral (
      select ctid from pgaq_store.deliveries where lane = abandoned.lane for update skip locked) d
    limit max_rows));
  get diagnostics swept = row_count;
  return swept;
end $$;

-- Bodies that have outlived their deliveries. It looks at the oldest, and at a stretch that is
-- picked at random, so that a slow subscriber's backlog hides none for ever.
create or replace function pgaq_store.sweep_bodies()
returns bigint language plpgsql as $$
declare
  stretch constant int := 1000;
  first_id constant bigint := (select min(id) from pgaq_store.bodies);
  last_id constant bigint := (select max(id) from pgaq_store.bodies);
  any_id constant bigint := first_id + floor(random() * (last_id - first_id));
begin
  return pgaq_store.reclaim_bodies(array(
    select b.id from unnest(array[first_id, any_id]) start, lateral (
      select id from pgaq_store.bodies where id >= start order by id limit stretch) b));
end $$;
