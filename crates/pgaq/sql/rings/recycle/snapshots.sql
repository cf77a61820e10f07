-- TRUNCATE hides rows from older snapshots too. A transaction that has its snapshot and has yet to
-- lock the ring's tables, as pg_dump does, would find its unread messages gone.
--
-- The simple remedy is to truncate nothing while another transaction has a snapshot. But one long
-- report would then make the whole ring grow. A snapshot needs only what was unread when it was
-- taken, which is often part of one segment. PostgreSQL does not tell when that was, and an xmin
-- says little while some old transaction is open. So a writer that enters a segment takes a
-- *census*: it stores which transactions have a snapshot, and what is unread. A snapshot that was
-- not there at one census, and is at the next, needs what was unread at the first, up to the head
-- at the second.
--
-- A census is true whatever happens later. If one is lost to a rollback, more is kept than need be.

-- A name for the snapshot of each other transaction in this database that may keep one snapshot
-- throughout. Any role can see all that this reads.
create or replace function pgaq_private.snapshot_holders()
returns text[] language plpgsql as $$
declare
  transactions jsonb;
begin
  -- 1. A transaction that has used a ring shows its isolation level: only one that keeps its
  --    snapshot takes the lock 'ring_snapshot'. Those known to be READ COMMITTED are left out.
  select jsonb_object_agg(pid, id) into transactions from (
    select pid, min(virtualtransaction) as id from pg_locks
    where pid <> pg_backend_pid() and locktype in ('virtualxid', 'advisory')
    group by pid
    having bool_or(classid = pgaq_private.lock_class('ring_snapshot')::oid)
      or bool_or(classid = pgaq_private.lock_class('ring')::oid) is not true) open;

  -- 2. Which have a snapshot? This comes second, so that no transaction is listed before it has.
  --    One that takes another snapshot gets another name. Autovacuum has no user.
  perform pg_stat_clear_snapshot();
  return array(
    select concat_ws(' ', pid, transactions ->> pid::text, backend_xmin) from pg_stat_activity
    where datname = current_database() and usesysid is not null and backend_xmin is not null
      and transactions ? pid::text);
end $$;

-- This changes with each rewind and each new reader, which make positions unread again.
create or replace function pgaq_private.ring_version(r pgaq_private.rings)
returns text language plpgsql stable as $$
begin
  return (select xmin::text from pgaq_private.rings where id = r.id);
end $$;

create or replace function pgaq_private.last_ring_census(r pgaq_private.rings)
returns pgaq_private.ring_censuses language plpgsql stable set enable_sort = off as $$
begin
  return (
    select c from pgaq_private.ring_censuses c where ring_id = r.id order by taken_at desc limit 1);
end $$;

-- Writers can take a census at the same time, so the last one is not the only one. Looking two laps
-- back finds them all, and stops short of the dead rows that an old snapshot lets pile up.
create or replace function pgaq_private.recent_censuses_start(r pgaq_private.rings)
returns bigint language sql stable as $$
  select (pgaq_private.last_ring_census(r)).taken_at - 2 * pgaq_private.ring_lap(r)
$$;

-- For each snapshot that is open, the positions that it may see as unread.
create or replace function pgaq_private.ring_snapshots(r pgaq_private.rings)
returns table (holder text, unread int8multirange) language plpgsql as $$
declare
  holders constant text[] := pgaq_private.snapshot_holders();
  written constant int8multirange := pgaq_private.span(null, pgaq_private.ring_head(r));
  -- With no census to go by, anything. Before a resize, positions lay in other segments, and a set
  -- with no lower bound stands for all of them.
  anything constant int8multirange :=
    pgaq_private.span(case when r.resized_at = 0 then 1 end, null);
  since bigint;
  version text;
begin
  if holders = '{}' then
    return;
  end if;
  since := pgaq_private.recent_censuses_start(r);
  version := pgaq_private.ring_version(r);
  return query
    select name, coalesce(
      range_intersect_agg((c.snapshots ->> name)::int8multirange),
      written * range_intersect_agg(c.unread) filter (where c.ring_version = version),
      written * anything)
    from unnest(holders) name
      left join pgaq_private.ring_censuses c on c.ring_id = r.id and c.taken_at >= since
    group by name;
end $$;

-- What this transaction may have read. A snapshot taken before it commits sees that as unread.
-- What a clear discards is left out: nobody is to have it.
create or replace function pgaq_private.ring_read_uncommitted(r pgaq_private.rings)
returns int8multirange language sql stable as $$
  select case
    when pgaq_private.ring_moved_from(r.id) is null then '{}'
    else pgaq_private.span(greatest(pgaq_private.ring_moved_from(r.id), r.first_position), null)
  end
$$;

-- The positions that other transactions may see as unread.
create or replace function pgaq_private.ring_needed_by_snapshots(r pgaq_private.rings)
returns int8multirange language plpgsql as $$
begin
  return pgaq_private.ring_read_uncommitted(r) + (
    select coalesce(range_agg(run), '{}') from pgaq_private.ring_snapshots(r), unnest(unread) run);
end $$;

-- Whether a write that reaches `pos` should take a census, given the last one.
create or replace function pgaq_private.ring_census_is_due(
  r pgaq_private.rings, census pgaq_private.ring_censuses, pos bigint
) returns boolean language sql stable as $$
  select census.ring_version is distinct from pgaq_private.ring_version(r)
    or pos / r.segment_size > census.taken_at / r.segment_size
$$;

create or replace function pgaq_private.take_ring_census(r pgaq_private.rings, pos bigint)
returns void language plpgsql as $$
declare
  since constant bigint := pgaq_private.recent_censuses_start(r);
  census pgaq_private.ring_censuses;
begin
  -- 1. What is unread comes first, so that it holds for every snapshot that step 2 misses.
  select r.id, pos, pgaq_private.ring_version(r),
    pgaq_private.ring_wanted(r) + pgaq_private.ring_read_uncommitted(r)
  into census.ring_id, census.taken_at, census.ring_version, census.unread;

  -- 2. The snapshots.
  select coalesce(jsonb_object_agg(holder, unread), '{}') into census.snapshots
  from pgaq_private.ring_snapshots(r);

  -- 3. It replaces those before it, but for any that another writer is replacing.
  delete from pgaq_private.ring_censuses where ctid = any(array(
    select ctid from pgaq_private.ring_censuses
    where ring_id = r.id and taken_at between since and pos for update skip locked));
  insert into pgaq_private.ring_censuses select (census).*;
exception when serialization_failure or disk_full then
  null;  -- the write goes on without
end $$;
