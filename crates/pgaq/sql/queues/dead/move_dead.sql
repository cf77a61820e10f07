-- Moves the dead that still lie in q to their exception queues. They count as being there already,
-- so whatever drops q's messages or changes what is dead does this first.
create or replace function pgaq_private.move_dead(q pgaq_private.queues) returns void
language plpgsql as $$
begin
  perform pgaq_store.store_failures(q, c.lane, pgaq_private.all_positions(), only_dead => true)
  from pgaq_private.consumers_of(q) c where c.address is null;
  perform pgaq_private.ring_settle(q);
end $$;
