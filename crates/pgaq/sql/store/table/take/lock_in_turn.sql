-- Locks the first `wanted` messages, or groups, that are in turn and free. It is the search of a
-- take on a lane with keys or dependencies, and of a selective one. `kept` are the rows that this
-- transaction has already.
--
-- The simple way is to lock the head of each key. But a producer that commits late can put a new
-- head before the message that is being handled. So a key also has an advisory lock.
--
-- A row outside `ranges` is passed over, and still blocks its key. There are two exceptions. A
-- group is one unit, so all its members are locked with its head. And a head that has never been
-- delivered is taken wherever it lies, if its turn came just as its key was being locked.
create or replace function pgaq_store.lock_in_turn(
  the_lane int, q pgaq_private.queues, c pgaq_private.cursor, ranges nummultirange,
  wanted int, kept tid[], clock timestamptz, only_id bigint, pattern text
) returns pgaq_private.locked language plpgsql as $$
declare
  me constant bigint := txid_current_if_assigned();
  selective constant boolean := only_id is not null or pattern is not null;
  page pgaq_private.page := pgaq_store.no_page_yet(c, ranges, wanted);
  latest pgaq_private.cursor := c;
  locked_keys text[] := '{}'::text[];
  m pgaq_private.candidate;
  chosen tid[];
  locked record;
  got pgaq_private.locked;
begin
  while not isempty(page.rest) loop
    page := pgaq_store.next_page(the_lane, c, page, pattern, q.grouped and selective, clock);
    foreach m in array page.candidates loop
      continue when m.tid = any(kept);

      -- 1. Lock its key, and look at the key again, which may have moved on just before.
      if m.key is null then
        chosen := array[m.tid];
      else
        continue when m.key = any(locked_keys);
        if not pg_try_advisory_xact_lock(pgaq_private.key_lock(the_lane, m.key)) then
          continue;
        end if;
        locked_keys := locked_keys || m.key;
        latest := pgaq_store.with_late_heads(the_lane, latest);
        chosen := pgaq_store.rows_of_turn(the_lane, q, latest, m, ranges, only_id, pattern, clock);
      end if;

      -- 2. Lock the rows.
      select array_agg(d.ctid) as tids, array_agg(d.ctid) filter (where d.marked) as marked,
        max(d.failures) as failures
      into locked from (
        select ctid, failures, pgaq_private.may_have_failed(xmax, leased_until) as marked
        from pgaq_store.deliveries
        where ctid = any(chosen) and (kept is null or ctid <> all(kept))
          and pgaq_private.is_available(due, expires_at, clock)
          and pgaq_private.is_seen(txid, c.unseen, me)
        for update skip locked) d;
      if locked.tids is not null then
        got.tids := got.tids || locked.tids;
        got.marked := got.marked || locked.marked;
        got.failures := greatest(got.failures, locked.failures);
        wanted := wanted - 1;
      end if;

      -- 3. Stop at enough messages, or enough keys: each takes a place in the server's lock table.
      if wanted = 0 or cardinality(locked_keys) >= pgaq_gate.limit_of('keys_in_a_batch') then
        got.reached := m.pos;
        return got;
      end if;
    end loop;
  end loop;
  return got;
end $$;

-- The cursor with room among its gated ids for what has committed since it was caught up: a message
-- that came late may have been leased already. The result serves pgaq_store.key_head only.
create or replace function pgaq_store.with_late_heads(the_lane int, c pgaq_private.cursor)
returns pgaq_private.cursor language plpgsql stable as $$
declare
  writers constant int8multirange := c.unseen - pgaq_private.unfinished_transactions();
begin
  if isempty(writers) then
    return c;
  end if;
  c.unseen := c.unseen - writers;
  return pgaq_store.with_gated_rows_of(the_lane, c, writers);
end $$;

-- The rows to take now that the key of candidate `m` is locked, or null.
create or replace function pgaq_store.rows_of_turn(
  the_lane int, q pgaq_private.queues, c pgaq_private.cursor, m pgaq_private.candidate,
  ranges nummultirange, only_id bigint, pattern text, clock timestamptz
) returns tid[] language plpgsql as $$
declare
  gated_ids constant int8multirange := pgaq_private.gated_ids(c);
  head record;
begin
  select * into head from pgaq_store.key_head(the_lane, m.key, gated_ids, clock);
  if not found or not pgaq_private.is_due(head.due, clock) then
    return null;
  end if;

  -- An old snapshot may not show the message of this key that is out on a lease.
  if not pgaq_private.reads_committed()
    and pgaq_private.announced_since_snapshot(array[pgaq_private.key_lock(the_lane, m.key)])
  then
    return null;
  end if;

  if q.grouped and only_id is null then
    return array(
      select ctid from pgaq_store.deliveries
      where track = the_lane and key = m.key and died_in is null
        and (leased_until is null) = any('{f,t}') and id >= c.gated_from);
  elsif q.grouped or head.id = m.id then
    return array[m.tid];
  end if;

  -- The key has another head by now. Take that if possible, for the lock keeps others from it.
  -- Under a limit it has no place.
  if only_id is null and pattern is null and not pgaq_private.limits_running(q)
    and (head.pos <@ ranges or (not head.is_marked and head.leased_until is null))
    and not pgaq_private.is_blocked(head.id)
  then
    return array[head.tid];
  end if;
  return null;
end $$;

-- Whoever leases rows that may have keys calls this, for the sake of takers with old snapshots.
create or replace function pgaq_store.announce_leases(the_lane int, tids tid[])
returns void language plpgsql as $$
declare
  keys constant bigint[] := array(
    select pgaq_private.key_lock(the_lane, key)
    from (select gated, key from pgaq_store.deliveries where ctid = any(tids) offset 0) d
    where gated and key is not null);
begin
  if keys <> '{}' then
    perform pgaq_private.announce(keys);
  end if;
end $$;
