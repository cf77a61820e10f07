-- Drops a temporary queue or subscriber if no connection holds it, and says whether it did. One
-- that an open transaction still uses is left for a later sweep.
create or replace function pgaq_private.drop_if_abandoned(id int)
returns boolean language plpgsql strict set lock_timeout = '100ms' as $$
declare
  t pgaq_private.temporaries;
  q pgaq_private.queues;
begin
  -- 1. A connection is not kept out by its own lock, so that is asked about apart.
  if not pg_try_advisory_xact_lock(pgaq_private.lock_class('temporary'), id)
    or pgaq_private.holds_temporary(id)
  then
    return false;
  end if;

  -- 2. Somebody else may have dropped it first.
  perform pgaq_private.lock_catalog();
  select * into t from pgaq_private.temporaries listed where listed.id = drop_if_abandoned.id;
  if not found then
    return false;
  end if;

  -- 3. As pgaq.unsubscribe and pgaq.drop_queue do, but whatever the caller's rights.
  select * into q from pgaq_private.queues listed where listed.id = t.queue_id;
  perform pgaq_private.move_dead(q);
  if t.consumer_id is not null then
    perform pgaq_private.remove_consumer(q, c)
    from pgaq_private.consumers c where c.id = t.consumer_id;
  else
    perform pgaq_private.check_removable(q);
    perform pgaq_private.before_dropping_messages(q, null);
    perform pgaq_private.abandon_lanes(q);
    perform pgaq_private.remove_queue(q);
  end if;
  return true;
exception when lock_not_available or sqlstate 'AQ010' then
  return false;
end $$;

-- Drops some of those that no connection holds, and says how many.
create or replace function pgaq_private.sweep_temporaries()
returns int language plpgsql as $$
declare
  -- Each takes a few places in the server's lock table, and may wait for a moment.
  max_drops constant int := 20;
begin
  if not exists (select from pgaq_private.temporaries) then
    return 0;
  end if;
  -- The order is random, so that those which cannot be dropped yet do not hide the rest.
  return (
    with abandoned as materialized (
      select id from pgaq_private.temporaries
      where id::oid not in (
        select objid from pg_locks
        where locktype = 'advisory' and classid = pgaq_private.lock_class('temporary')
          and objsubid = 2
          and database = (select oid from pg_database where datname = current_database()))
      order by random() limit max_drops)
    select count(*) from abandoned where pgaq_private.drop_if_abandoned(id));
end $$;
