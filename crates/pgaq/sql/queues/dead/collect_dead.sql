-- Fetches some of the dead that nobody has moved to exception queue e yet, and says how many.
-- A dequeue from e calls this when it runs short, so dead letters arrive without a daemon.
--
-- It works on others' messages, so its work and its locks are bounded. Where more lanes or rings
-- could have dead than it looks at, it picks them at random, and a later call finds the rest.
create or replace function pgaq_private.collect_dead(e pgaq_private.queues)
returns bigint language plpgsql as $$
declare
  max_lanes constant int := 100;
  -- Looking at a ring takes a dozen places in the server's lock table.
  max_rings constant int := 25;
  -- It stops once it has moved so many. The next dequeue that runs short goes on.
  enough constant int := 1000;
  source record;
  ring pgaq_private.queues;
  moved bigint := 0;
begin
  -- A route's dead are moved only under the route's lock.
  for source in select * from pgaq_private.lanes_feeding(e, max_lanes) f where not f.is_route loop
    exit when moved >= enough;
    moved := moved + pgaq_store.store_failures(source.q, source.lane,
      pgaq_store.likely_failures(source.q, source.lane,
        pgaq_store.live_ranges(source.q, source.lane)),
      only_dead => true);
  end loop;

  for ring in select * from pgaq_private.rings_feeding(e) order by random() limit max_rings loop
    exit when moved >= enough;
    moved := moved + pgaq_private.collect_ring_dead(ring);
  end loop;
  return moved;
end $$;
