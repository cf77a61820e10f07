-- What t1_take does in one statement, a row at a time: for lanes with keys or dependencies, and
-- for a selective dequeue.
--
-- Only a key's first message may go, and only under the key's advisory lock: a producer that
-- commits late can put a new first message before the one that is being handled.
--
-- It locks only rows inside `ranges`, and a row outside them still blocks its key. But a group is
-- one unit: when its first message is inside `ranges`, all its members are locked.
create or replace function pgaq_store.lock_in_turn(
  the_lane int, q pgaq_private.queues, c pgaq_private.cursor, ranges nummultirange,
  wanted int, kept tid[], clock timestamptz, only_id bigint, pattern text
) returns pgaq_private.locked language plpgsql as $$
declare
  me constant bigint := txid_current_if_assigned();
  selective constant boolean := only_id is not null or pattern is not null;
  ahead nummultirange := ranges;
  passed_keys text[] := '{}'::text[];
  keys_locked int := 0;
  latest pgaq_private.cursor := c;
  got pgaq_private.locked;
  m record;
  doomed boolean;
  head record;
  chosen tid[];
  locked record;
begin
  loop
    for m in
      select d.* from unnest(ahead) r, lateral (
        select ctid, id, pos, gated, case when gated then key end as key from pgaq_store.deliveries
        where lane = the_lane and pos >= lower(r) and pos < upper(r) and (key is null or key <> all(passed_keys))
          and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) and (pattern is null or correlation like pattern)
        order by pos limit wanted + 16) d
      limit wanted + 16
    loop
      got.reached := m.pos;
      continue when m.key = any(passed_keys);
      doomed := m.gated and pgaq_private.is_blocked(m.id);
      -- One that can never go is locked to be buried, or it would hold its key until a daemon came.
      continue when doomed and not (m.key is not null and pgaq_private.has_lost_parent(m.id) and not pgaq_private.is_route(q, the_lane));
      chosen := array[m.ctid];

      if m.key is not null then
        head := pgaq_store.key_head(the_lane, m.key, c.gated_from, clock);
        continue when head.ready and head.pos > m.pos;  -- of a lower priority: its turn comes later
        passed_keys := passed_keys || m.key;
        continue when not (coalesce(head.id = m.id, false) or (q.grouped and selective)) or m.ctid = any(kept);
        continue when not pg_try_advisory_xact_lock(pgaq_private.key_lock(the_lane, m.key));
        keys_locked := keys_locked + 1;

        -- The key may have moved on just before the lock was ours.
        latest := pgaq_store.with_new_leases(the_lane, latest);
        head := pgaq_store.key_head(the_lane, m.key, latest.gated_from, clock);
        continue when head.ready is not true;
        if q.grouped and only_id is null then
          chosen := array(select ctid from pgaq_store.deliveries
            where track = the_lane and key = m.key and died_in is null and (leased_until is null) = any('{f,t}') and id >= c.gated_from);
        elsif head.id <> m.id and not q.grouped then
          continue when selective or not head.pos <@ ranges or pgaq_private.is_blocked(head.id);
          chosen := array[head.tid];
        end if;
      end if;

      select array_agg(d.ctid) as tids, array_agg(d.ctid) filter (where d.marked) as marked, max(d.failures) as failures into locked from (
        select ctid, failures, xmax <> '0' or leased_until is not null as marked from pgaq_store.deliveries
        where ctid = any(chosen) and (kept is null or ctid <> all(kept))
          and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) and pgaq_private.is_seen(txid, c.unseen, me)
        for update skip locked) d;
      continue when locked.tids is null;
      got := row(got.tids || locked.tids, got.marked || locked.marked, greatest(got.failures, locked.failures, q.max_attempts * doomed::int), m.pos);
      wanted := wanted - 1;
      -- Each key takes a place in the server's lock table.
      if wanted = 0 or keys_locked >= pgaq_gate.limit_of('keys_in_a_batch') then
        return got;
      end if;
    end loop;
    exit when not found;
    ahead := ahead * nummultirange(numrange(got.reached + 1, null));
  end loop;
  got.reached := null;
  return got;
end $$;
