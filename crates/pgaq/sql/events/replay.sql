-- pgaq.subscribe with `since`.
--
-- Copying what the queue has is not enough. A producer that read the list of subscribers before
-- the new one was committed, and that commits after the copy, would leave a gap. So where a replay
-- is possible, producers share a lock, and a replay has it alone.

create or replace function pgaq_private.can_replay(q pgaq_private.queues)
returns boolean language sql immutable as $$
  select q.multiple_consumers and q.retention > interval '0'
$$;

-- A producer's part, before it reads the list of subscribers.
create or replace function pgaq_private.hold_off_replays(q pgaq_private.queues)
returns void language plpgsql as $$
begin
  perform pg_advisory_xact_lock_shared(pgaq_private.lock_class('replay'), q.id);
  if not pgaq_private.reads_committed() then
    perform pgaq_private.require_current(q);
  end if;
end $$;

-- Checks `since`, and waits for the queue's open producers. That comes before the subscriber is
-- added, since a producer may need the rows that adding it locks.
create or replace function pgaq_gate.prepare_replay(queue text, name text, since timestamptz)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  clock_skew constant interval := interval '1 minute';  -- `since` may be a client's idea of now
begin
  if not q.multiple_consumers or exists (
    select from pgaq_private.consumers c
    where c.queue_id = q.id and c.name = prepare_replay.name and c.subscribed)
  then
    return;  -- No subscriber will be added.
  elsif pgaq_private.is_ring(q) then
    raise exception 'ring "%" does not support since', queue
      using errcode = 'AQ016', hint = 'Subscribe, and then call pgaq.rewind_ring.';
  elsif since > clock_timestamp() + clock_skew then
    raise exception 'queue "%": since is in the future (%)', queue, since
      using errcode = 'AQ006', hint = 'Give a past time, or leave it out to start now.';
  elsif not pgaq_private.reads_committed() then
    raise exception 'queue "%": since needs READ COMMITTED, or it could miss messages', queue
      using errcode = 'AQ018', hint = 'Subscribe in a transaction of its own.';
  end if;
  perform pg_advisory_xact_lock(pgaq_private.lock_class('replay'), q.id);
end $$;

-- The copying, once the new subscriber has its rule.
create or replace function pgaq_gate.replay(queue text, name text, since timestamptz)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  if not pgaq_private.can_replay(q) then
    raise exception 'queue "%" has no retention, so since has nothing to replay', queue
      using errcode = 'AQ016', hint = 'Give it a retention with pgaq.alter_queue.';
  elsif pgaq_store.replay_retained(q, pgaq_private.consumer_named(q, name), since) > 0 then
    perform pgaq_private.wake(q.id);
  end if;
end $$;

-- Another subscriber's delivery, as a new one for c. It keeps a delay, an expiry and parents that
-- still apply, and nothing of the other's attempts.
create or replace function pgaq_private.replayed_copy(
  q pgaq_private.queues, c pgaq_private.consumers, d pgaq_private.delivery
) returns pgaq_private.delivery language plpgsql as $$
begin
  if d.lane < 0 then
    d.gated := d.key is not null;
    d.expires_at := null;
  end if;
  if d.lane < 0 or d.failures > 0 or d.leased_until is not null then
    d.due := null;
  end if;
  -- Like every row that comes to an old position, it has a due time and a rewrite's number.
  d.due := greatest(d.due, clock_timestamp());
  d.delivery := nextval('pgaq_private.rewrites');
  d.pos := pgaq_private.position(d.priority * q.by_priority::int, d.id);
  d.lane := c.lane;
  d.failures := 0;
  d.leased_until := null;
  return d;
end $$;

-- Stores such copies, and says how many. An earlier subscriber of c's name may have had the same
-- messages, and what became of them then must not pass for their end now.
create or replace function pgaq_private.store_replayed(
  q pgaq_private.queues, c pgaq_private.consumers, copies pgaq_private.delivery[]
) returns bigint language plpgsql as $$
begin
  if q.history > interval '0' then
    perform pgaq_private.record_event(q, c.name, known.message_id, 'redriven')
    from (
      select distinct h.message_id
      from pgaq_private.history_of(array(select id from unnest(copies))) h
      where h.queue_id = q.id and h.consumer = c.name) known;
  end if;
  return pgaq_store.put_rows(q, copies);
end $$;
