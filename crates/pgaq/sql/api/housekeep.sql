create or replace function pgaq.housekeep(queue text)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  if not pg_try_advisory_xact_lock(pgaq_private.lock_class('housekeeping'), q.id) then
    return 0;  -- Another daemon is at it.
  end if;
  if q.has_been_paused then
    perform pgaq_private.forget_pauses(q.id);
  end if;
  if pgaq_private.is_ring(q) then
    return pgaq_private.ring_housekeep(q);
  end if;
  return pgaq_private.housekeep_queue(q);
end $$;

comment on function pgaq.housekeep is $doc$
Does one bounded round of housekeeping for a queue.

It moves dead messages to their exception queue, stores the counts of failed attempts, and deletes
retained messages whose time is over. The round of a queue table's own exception queue also reclaims
the space of that table's purged and dropped queues.

The daemon, `pgaq run`, calls it for you. Without the daemon, call it for each queue from any
scheduler, at READ COMMITTED and in a transaction of its own.

It returns the number of rows that it changed, or 0 if another call is keeping house in the queue.
If that is 100 or more, there may be more to do. It needs the `manage` right.
$doc$;

create or replace function pgaq_private.housekeep_queue(q pgaq_private.queues)
returns bigint language plpgsql as $$
declare
  default_table constant int := 1;
  c record;
  live nummultirange;
  changed bigint := 0;
begin
  -- 1. Each consumer's lane.
  for c in select lane, address is not null as is_route from pgaq_private.consumers_of(q) loop
    live := pgaq_store.keep_floor(q, c.lane);
    if c.is_route then
      changed := changed + pgaq_private.housekeep_route(q, c.lane, live);
    else
      changed := changed + pgaq_store.store_failures(
        q, c.lane, pgaq_store.likely_failures(q, c.lane, live), only_dead => false);
    end if;
    changed := changed + pgaq_store.sweep_retained(q, c.lane);
  end loop;

  -- 2. A table's chores go with its exception queue, and the database's with the default table's.
  if q.id = (select exception_queue_id from pgaq_private.queue_tables where id = q.table_id) then
    changed := changed + pgaq_store.sweep_table(q);
    if q.table_id = default_table then
      changed := changed + pgaq_private.sweep_catalog();
    end if;
  end if;
  return changed;
end $$;
