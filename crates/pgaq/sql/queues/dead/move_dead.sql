-- Moves all the dead that still lie in q to their exception queues. They count as being there
-- already, so whatever drops q's messages, or changes what is dead, does this first.
--
-- The work has no fixed bound, since a dead letter that it left would be lost or come back to
-- life. But it reads only q's own messages, for a manager of q, and it locks only rows, which take
-- no place in the server's lock table.
create or replace function pgaq_private.move_dead(q pgaq_private.queues)
returns void language plpgsql as $$
declare
  lane int;
begin
  -- A route's dead are moved only under the route's lock.
  for lane in select c.lane from pgaq_private.consumers_of(q) c where c.address is null loop
    perform pgaq_store.store_failures(q, lane, pgaq_private.all_positions(), only_dead => true);
  end loop;
  if exists (select from pgaq_private.rings r where r.id = q.id) then
    perform pgaq_private.collect_ring_dead(q, everything => true);
  end if;
end $$;
