-- Turns rows that a take has locked into messages, and does to them what its mode says.
-- `unstored` maps delivery numbers to the failures that the rows do not show.
create or replace function pgaq_store.deliver(
  q pgaq_private.queues, r pgaq_private.request, tids tid[], unstored jsonb, duration interval
) returns pgaq.message[] language plpgsql as $$
declare
  grouped constant boolean := q.grouped;
  holder text;
  taken pgaq.message[];
begin
  if q.history > interval '0' then
    perform pgaq_store.record_taken(q, r, tids, unstored, duration);
  end if;

  -- 1. Where removing a row is all that there is to do, one statement does it.
  if r.mode = 'remove' and q.lane is not null and pgaq_private.only_deletes(q) then
    if r.in_turn then
      perform pgaq_store.note_freed_keys(q, tids);
    end if;
    if pgaq_private.limits_running(q) then
      perform pgaq_private.wake(q.id);
    end if;
    with gone as (
      delete from pgaq_store.deliveries d where ctid = any(tids)
      returning d.pos, pgaq_store.message(d, d.payload, d.bytes, d.headers,
        pgaq_private.attempt(d.failures, d.delivery, unstored), grouped, null) as message)
    select array(select message from gone order by pos) into taken;
    return taken;
  end if;

  -- 2. A lease replaces the rows, and a hold is remembered.
  if r.mode = 'lease' then
    if r.in_turn then
      perform pgaq_store.announce_leases(r.lane, tids);
    end if;
    tids := pgaq_store.start_leases(q, tids, unstored, clock_timestamp() + duration);
    if q.has_flow_control then
      perform pgaq_store.keep_places(q, r.lane, tids);
    end if;
  elsif r.mode = 'hold' and r.me is null and cardinality(tids) = 1 and q.lane is not null
    and not q.takes_dead
  then
    return pgaq_store.deliver_first_held(r.lane, tids[1], unstored, grouped);
  elsif r.mode = 'hold' then
    perform pgaq_private.save_held_rows(r.lane, tids || array(
      select ctid from pgaq_store.deliveries where ctid = any(pgaq_private.held_rows(r.lane))));
  end if;

  -- 3. Read the messages.
  holder := case when r.mode <> 'lease' then pg_current_xact_id()::text end;
  taken := array(
    select pgaq_store.message(d,
      coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes), coalesce(d.headers, b.headers),
      a.attempt, grouped, case when r.mode <> 'remove'
        then pgaq_private.receipt(d.pos, d.delivery, a.attempt, holder, r.lane, d.ctid) end)
    from pgaq_store.deliveries d
      left join lateral (
        select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true,
      lateral (select case r.mode
        when 'lease' then d.failures
        else pgaq_private.attempt(d.failures, d.delivery, unstored) end) a (attempt)
    where d.ctid = any(tids) order by d.pos);

  if r.mode = 'remove' then
    perform pgaq_store.remove_processed(tids, q);
  end if;
  return taken;
end $$;

-- Steps 2 and 3 for the way that a transactional job begins: one row with a body of its own, held
-- by a transaction that holds no other.
create or replace function pgaq_store.deliver_first_held(
  the_lane int, its_tid tid, unstored jsonb, grouped boolean
) returns pgaq.message[] language plpgsql as $$
declare
  holder constant text := pg_current_xact_id();
  taken pgaq.message[];
begin
  select array[pgaq_store.message(d, d.payload, d.bytes, d.headers, a.attempt, grouped,
    pgaq_private.receipt(d.pos, d.delivery, a.attempt, holder, the_lane, its_tid))]
  into taken
  from pgaq_store.deliveries d,
    lateral (select pgaq_private.attempt(d.failures, d.delivery, unstored)) a (attempt)
  where d.ctid = its_tid;
  perform pgaq_private.save_held_rows(the_lane, array[its_tid]);
  return taken;
end $$;

-- Replaces locked rows by leased ones, and says where those are. The attempt is charged at once, so
-- that a lease that runs out needs no one to notice it.
create or replace function pgaq_store.start_leases(
  q pgaq_private.queues, tids tid[], unstored jsonb, lease_end timestamptz
) returns tid[] language plpgsql as $$
begin
  return (
    select pgaq_store.rewrite(array_agg(ctid), array_agg(attempt),
      array_agg(pgaq_private.due_after_lease(q, attempt, lease_end, id, own_max_attempts, died_in)),
      lease_end)
    from (select ctid, id, own_max_attempts, died_in,
            pgaq_private.attempt(failures, delivery, unstored) as attempt
          from pgaq_store.deliveries where ctid = any(tids)) d);
end $$;

-- For rows that are about to go: wakes the consumers that may be waiting for their keys, and notes
-- which keys they have been holding up; see monitor/ended_waits.sql.
create or replace function pgaq_store.note_freed_keys(q pgaq_private.queues, tids tid[])
returns void language plpgsql as $$
declare
  has_key boolean;
  blockers bigint[];
begin
  select count(key) > 0,
    array_remove(array_agg(pgaq_private.as_key_blocker(lane, key, due, enqueued_at)), null)
  into has_key, blockers from pgaq_store.deliveries where ctid = any(tids);
  if has_key then
    perform pgaq_private.wake(q.id);
  end if;
  if blockers <> '{}' then
    perform pgaq_private.note_ended_waits(blockers);
  end if;
end $$;
