-- A message that waits for its key or for a parent becomes ready when another message leaves, and
-- its own row does not say when that was. Counted from its enqueue, it would look like a stale
-- backlog the moment that its turn came. So whoever removes that other message notes the time.
--
-- A `blocker` is a parent's id, or the hash of a lane's key. The notes serve only to tell ages.

-- Notes that these blockers are out of the way. Rows are appended, so no two callers conflict.
create or replace function pgaq_private.note_ended_waits(blockers bigint[])
returns void language plpgsql set enable_seqscan = off set jit = off as $$
declare
  -- A message that has been ready for this long is late however its age is counted.
  kept_for constant interval := interval '1 hour';
  -- One note in so many brings a sweep, which removes far more. So no daemon is needed.
  notes_per_sweep constant int := 100;
  sweep_size constant int := 10 * greatest(notes_per_sweep, cardinality(blockers));
begin
  insert into pgaq_private.ended_waits (blocker, at)
  select blocker, clock_timestamp() from (select distinct unnest(blockers)) b (blocker);

  -- Under an old snapshot, meeting another's sweep would fail the caller's transaction.
  if random() * notes_per_sweep < cardinality(blockers) and pgaq_private.reads_committed() then
    delete from pgaq_private.ended_waits where ctid = any(array(
      select ctid from pgaq_private.ended_waits where at < now() - kept_for
      order by at limit sweep_size for update skip locked));
  end if;
end $$;

-- The blocker that a row is to the later ones of its key, or null if it has not held them up. It
-- has if it was delayed, retried or leased, and for long enough to matter. A key whose messages
-- merely stand in line notes nothing: that is a backlog, and is as old as it looks.
create or replace function pgaq_private.as_key_blocker(
  lane int, key text, due timestamptz, enqueued_at timestamptz
) returns bigint language sql as $$
  select case
    when key is not null and due is not null
      and enqueued_at < clock_timestamp() - interval '1 second'
    then pgaq_private.key_lock(lane, key)
  end
$$;

-- When the last of a message's waits for its key and its parents ended, or null if none is noted.
create or replace function pgaq_private.end_of_waits(lane int, id bigint, key text)
returns timestamptz language plpgsql stable as $$
begin
  return (
    select max(latest.at) from (
      select pgaq_private.key_lock(lane, key)
      union all
      select parent_id from pgaq_private.dependencies where message_id = id
    ) waited (blocker), lateral (
      select w.at from pgaq_private.ended_waits w
      where w.blocker = waited.blocker order by w.at desc limit 1) latest);
end $$;
