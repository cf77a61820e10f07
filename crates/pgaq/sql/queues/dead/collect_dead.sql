-- Fetches the dead that nobody has moved to exception queue e yet, and says how many it moved.
-- A dequeue from e calls this when it runs short, so dead letters arrive without a daemon.
create or replace function pgaq_private.collect_dead(e pgaq_private.queues)
returns bigint language plpgsql as $$
declare
  source record;
  ring pgaq_private.queues;
  moved bigint := 0;
begin
  -- A route's dead are moved only under the route's lock.
  for source in select * from pgaq_private.lanes_feeding(e) f where not f.is_route loop
    moved := moved + pgaq_store.store_failures(source.q, source.lane,
      pgaq_store.likely_failures(source.q, source.lane,
        pgaq_store.live_ranges(source.q, source.lane)),
      only_dead => true);
  end loop;
  for ring in select * from pgaq_private.rings_feeding(e) loop
    moved := moved + pgaq_private.collect_ring_dead(ring);
  end loop;
  return moved;
end $$;
