-- Moves the dead that still lie in q to their exception queues: all, or those with these ids. They
-- count as being there already, so whatever drops q's messages, or changes what is dead, does this
-- first.
--
-- The work has no fixed bound, since a dead letter that it left would be lost or come back to
-- life. But it reads only q's own messages, for a manager of q, and it locks only rows, which take
-- no place in the server's lock table.
create or replace function pgaq_private.move_dead(
  q pgaq_private.queues, only_ids bigint[] default null
) returns void language plpgsql as $$
declare
  lane int;
  ranges nummultirange;
begin
  -- A route's dead are moved only under the route's lock.
  for lane in select c.lane from pgaq_private.consumers_of(q) c where c.address is null loop
    ranges := case
      when only_ids is null then pgaq_private.possible_deaths(q, lane, null)
      else pgaq_store.positions_of(q, lane, only_ids)
    end;
    perform pgaq_store.store_failures(q, lane, ranges, only_dead => true);
  end loop;
  if exists (select from pgaq_private.rings r where r.id = q.id) then
    perform pgaq_private.collect_ring_dead(q, everything => true);
  end if;
end $$;
