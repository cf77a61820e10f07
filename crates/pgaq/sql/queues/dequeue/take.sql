-- The way in for every take but the plainest. The modes are those of pgaq_store.take.
create or replace function pgaq_gate.take(
  queue text, mode text, batch_size int, consumer text, id bigint, correlation text,
  duration interval, will_wait boolean default false
) returns pgaq.message[]
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  is_controlled constant boolean := q.has_flow_control and mode <> 'lock';
  taken pgaq.message[];
begin
  -- 1. Check the call. Most need no closer look.
  if duration <= interval '0' or duration > interval '1 year'
    or (batch_size between 1 and pgaq_gate.limit_of('batch_size')) is not true
  then
    perform pgaq_gate.check_batch_size(queue, batch_size),
      pgaq_gate.check_duration(queue, 'duration', duration, may_be_zero => false);
  end if;
  if not q.dequeue_enabled then
    perform pgaq_private.refuse_stopped(q, 'dequeue');
  elsif (mode in ('remove', 'hold', 'lock') or (mode = 'lease' and duration is not null))
    is not true
  then
    raise exception 'queue "%": a lease needs a duration', queue
      using errcode = 'AQ006', hint = 'Pass an interval.';
  end if;

  -- 2. Take the messages. To lock one is not to deliver it, so flow control lets that pass.
  if is_controlled and pgaq_private.paused_until(q, c) is not null then
    return null;
  elsif pgaq_private.is_ring(q) then
    taken := pgaq_private.ring_take(q, c, batch_size, mode, id, correlation);
  elsif is_controlled then
    taken := pgaq_private.take_within_limits(
      q, c, batch_size, mode, id, correlation, duration, will_wait);
  elsif c.compiled_transformation is not null then
    taken := pgaq_private.take_transformed(
      q, c, batch_size, mode, id, correlation, duration, will_wait);
  else
    taken := pgaq_private.take_or_charge_nothing(
      q, c.lane, batch_size, mode, id, correlation, duration, will_wait);
  end if;

  -- 3. An exception queue also has the dead that nobody has moved to it yet. A second take would
  -- give locked messages again, and must not add to a batch that has reached the limit on bytes.
  if q.takes_dead and not is_controlled and coalesce(cardinality(taken), 0) < batch_size
    and (taken is null or (mode in ('remove', 'lease')
      and pg_column_size(taken) < pgaq_gate.limit_of('batch_bytes') / 2))
    and pgaq_private.collect_dead(q) > 0
  then
    taken := taken || pgaq_store.take(q, c.lane, batch_size - coalesce(cardinality(taken), 0),
      mode, id, correlation, duration, will_wait);
  end if;

  -- 4. A transaction that holds messages may do so only for a while.
  if q.hold_limit is not null and taken is not null and mode <> 'lease' then
    perform pgaq_private.limit_hold(q.hold_limit);
  end if;
  return taken;
end $$;

-- A take can fail after it has locked its rows: on a full disk, a timeout, or a conflict. Their
-- marks would count as an attempt, though nobody was given the messages, so they are excused.
--
-- That needs a subtransaction, and more than 64 in one transaction slow the whole server. So only
-- a take that is its transaction's first write gets one. A hold has nothing to do after locking,
-- so it needs one only under an old snapshot, where a second row can conflict.
create or replace function pgaq_private.take_or_charge_nothing(
  q pgaq_private.queues, lane int, batch_size int, mode text, id bigint, correlation text,
  duration interval, will_wait boolean
) returns pgaq.message[] language plpgsql as $$
declare
  started_at constant timestamptz := clock_timestamp();
begin
  if txid_current_if_assigned() is not null or mode = 'lock'
    or (mode = 'hold' and ((batch_size = 1 and not q.grouped) or pgaq_private.reads_committed()))
  then
    return pgaq_store.take(q, lane, batch_size, mode, id, correlation, duration, will_wait);
  end if;
  begin
    return pgaq_store.take(q, lane, batch_size, mode, id, correlation, duration, will_wait);
  exception when others or query_canceled then
    if txid_current_if_assigned() is not null then
      perform pgaq_store.excuse_failed_take(q, lane, id, started_at);
    end if;
    raise;
  end;
end $$;
