-- Locks no live row, since a lock that is rolled back counts as an attempt: each consumer gets a new
-- lane, and housekeeping deletes the old ones.
create or replace function pgaq.purge_queue(name text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  purged bigint;
begin
  if q.kind = 'ring' then
    return pgaq_private.ring_purge(q);
  end if;
  perform pgaq_private.before_dropping_messages(q, null), pgaq_private.move_dead(q);
  select coalesce(sum(pgaq_store.abandon_lane(q, c.lane)), 0) into purged from pgaq_private.consumers_of(q) c;
  update pgaq_private.queues set lane = nextval('pgaq_private.lanes') where id = q.id and lane is not null;
  update pgaq_private.consumers set lane = default where queue_id = q.id;
  return purged;
end $$;
comment on function pgaq.purge_queue is 'Removes every message, those of open transactions too, and says how many were pending';
