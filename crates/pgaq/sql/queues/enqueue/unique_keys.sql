-- A unique_key holds while its message is pending, which means that it waits for its first attempt.
--
-- The simple way is a unique index on the queue table. But an insert would then wait for the worker
-- whose open transaction has deleted the key's row, and every enqueue would pay for the index.
-- So a table apart says which message last had each key, for each lane. Only producers write to it,
-- and a row there is their lock on the key. Whether that message is still pending is asked of the
-- message itself, so no dequeue, cancel, expiry or purge has to free a key.

-- Takes out of each message's audience the lanes in which its key is held, and removes the messages
-- that it replaces. A message that has no lane left loses its id. `audiences` comes from
-- pgaq_private.recipient_lanes.
create or replace function pgaq_private.apply_unique_keys(
  q pgaq_private.queues, options pgaq_private.job_options[],
  inout ids bigint[], inout audiences text[]
) language plpgsql as $$
declare
  common_lanes constant int[] := case when cardinality(audiences) = 1 then audiences[1]::int[] end;
  -- A route may be sending a message at any time, so it keeps no key and gets every message.
  routes constant int[] :=
    array(select c.lane from pgaq_private.consumers_of(q) c where c.address is not null);
  wanted record;
  admitted bigint[];
  admitted_ids bigint[];
  admitted_lanes int[];
begin
  -- 1. Of a batch's messages with one key, the last that replaces counts, or else the first. Lanes
  -- and keys are claimed in order, so that two batches cannot deadlock.
  for wanted in
    select lane, array_agg(unique_key) as keys, array_agg(id) as ids,
      array_agg(replaces) as replaces
    from (
      select distinct on (lane, m.unique_key) lane, m.unique_key, m.id, r.replaces
      from rows from (unnest(ids), unnest(audiences), unnest(options)) m (id, audience),
        unnest(coalesce(common_lanes, m.audience::int[])) lane,
        lateral (select m.on_conflict is not distinct from 'replace') r (replaces)
      where m.id is not null and m.unique_key is not null and lane <> all(routes)
      order by lane, m.unique_key, case when r.replaces then -m.id else m.id end) one_for_each_key
    group by lane order by lane
  loop
    admitted :=
      pgaq_private.claim_unique_keys(q, wanted.lane, wanted.keys, wanted.ids, wanted.replaces);
    admitted_ids := admitted_ids || admitted;
    admitted_lanes := admitted_lanes || array_fill(wanted.lane, array[cardinality(admitted)]);
  end loop;

  -- 2. Give each message the lanes that it has won.
  select array_agg(case when kept.lanes <> '{}' or given.lanes = '{}' then m.id end
      order by m.ordinality),
    array_agg(kept.lanes::text order by m.ordinality)
  into ids, audiences
  from rows from (unnest(ids), unnest(audiences), unnest(options)) with ordinality m (id, audience)
    left join (
      select id, array_agg(lane) as lanes from unnest(admitted_ids, admitted_lanes) a (id, lane)
      group by id) won on won.id = m.id,
    lateral (select coalesce(common_lanes, m.audience::int[])) given (lanes),
    lateral (select case
      when m.unique_key is null then given.lanes
      else won.lanes || array(select unnest(given.lanes) intersect select unnest(routes))
    end) kept (lanes);
end $$;

-- Claims distinct keys in one lane for new messages, and gives the ids of those that are to be
-- stored. It waits for an open producer of the same key, and never for a consumer. If the snapshot
-- is too old to show such a producer's commit, ON CONFLICT raises 40001.
create or replace function pgaq_private.claim_unique_keys(
  q pgaq_private.queues, the_lane int, keys text[], ids bigint[], replaces boolean[]
) returns bigint[] language plpgsql set enable_seqscan = off set jit = off as $$
declare
  held record;
  kept bigint[];
begin
  -- 1. Lock the keys. A new one is claimed by that, and the others say who had them last.
  with locked as (
    insert into pgaq_private.unique_keys as used (lane, key, message_id)
    select the_lane, w.key, w.id from unnest(keys, ids) w (key, id) order by w.key collate "C"
    on conflict (lane, key) do update set message_id = used.message_id
    returning key, message_id)
  select array_agg(l.key) as keys, array_agg(l.message_id) as holders, array_agg(w.id) as ids,
    array_agg(l.message_id) filter (where w.replace) as to_replace
  into held
  from locked l join unnest(keys, ids, replaces) w (key, id, replace) on w.key collate "C" = l.key
  where l.message_id <> w.id;
  if held.keys is null then
    return ids;
  end if;

  -- 2. Remove or keep those of these messages that are pending.
  kept := pgaq_store.yield_or_keep(q, the_lane, held.holders, held.to_replace);

  -- 3. Every key whose message was not kept passes to the new one.
  with claims as materialized (
    select h.key, h.id, h.holder in (select unnest(kept)) as is_skipped
    from unnest(held.keys, held.holders, held.ids) h (key, holder, id)
  ), passed as (
    insert into pgaq_private.unique_keys (lane, key, message_id)
    select the_lane, key, id from claims where not is_skipped
    on conflict (lane, key) do update set message_id = excluded.message_id
  )
  select array(select unnest(ids) except select id from claims where is_skipped) into ids;
  return ids;
end $$;

-- Deletes some keys whose messages have left their lanes, and says how many.
create or replace function pgaq_private.sweep_unique_keys()
returns bigint language plpgsql as $$
declare
  start constant bigint := (
    select pgaq_private.sweep_start(min(message_id), max(message_id))
    from pgaq_private.unique_keys);
  swept bigint;
begin
  with sample as materialized (
    select ctid as tid, lane, message_id from pgaq_private.unique_keys
    where message_id >= start order by message_id limit pgaq_private.sweep_size()
  ), unneeded as materialized (
    select l.lane, unnest(
      case when q.id is null then l.ids else pgaq_store.missing_from(q, l.lane, l.ids, null) end)
    from (select lane, array_agg(message_id) as ids from sample group by lane) l
      left join pgaq_private.queues q on q.id = pgaq_private.queue_of_lane(l.lane)
  )
  delete from pgaq_private.unique_keys where ctid = any(array(
    select ctid from pgaq_private.unique_keys where ctid = any(array(
      select tid from sample where (lane, message_id) in (select * from unneeded)))
    for update skip locked));
  get diagnostics swept = row_count;
  return swept;
end $$;
