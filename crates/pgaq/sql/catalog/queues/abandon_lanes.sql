-- Gives up the messages of every consumer of a queue, and says how many they were. The rows stay
-- until housekeeping finds that no consumer has their lane, so the caller goes on to replace the
-- lanes or to drop the queue. It has called pgaq_private.before_dropping_messages.
create or replace function pgaq_private.abandon_lanes(q pgaq_private.queues) returns bigint
language plpgsql as $$
begin
  return (
    select coalesce(sum(pgaq_store.abandon_lane(q, c.lane)), 0)
    from pgaq_private.consumers_of(q) c);
end $$;
