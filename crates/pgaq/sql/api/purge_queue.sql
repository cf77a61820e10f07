-- The simple way is to delete the rows. But that waits for every consumer, misses what open
-- transactions have enqueued, and if it rolls back, its locks count as an attempt for each message.
-- So each consumer gets a new lane, and housekeeping deletes the rows of the old ones.
create or replace function pgaq.purge_queue(name text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  purged bigint;
begin
  if pgaq_private.is_ring(q) then
    return pgaq_private.ring_purge(q);
  end if;

  -- 1. Dead letters stay, also those that nobody has moved yet. The routes are stopped first.
  perform pgaq_private.before_dropping_messages(q, null);
  perform pgaq_private.move_dead(q);
  if q.history > interval '0' then
    perform pgaq_store.record_abandoned(q, c.lane, 'purged') from pgaq_private.consumers_of(q) c;
  end if;
  purged := pgaq_private.abandon_lanes(q);

  -- 2. The queue's row changes even if it has no lane, so that older snapshots learn of the purge.
  update pgaq_private.consumers set lane = default where queue_id = q.id;
  update pgaq_private.queues
  set lane = case when lane is not null then nextval('pgaq_private.lanes') end
  where id = q.id;
  return purged;
end $$;

comment on function pgaq.purge_queue is $doc$
Removes every message of a queue or ring, and says how many were pending.

In a queue, the messages that open transactions have enqueued go too. Dead letters stay. It takes
effect at once, and the daemon reclaims the space later. Needs the manage right.
$doc$;
