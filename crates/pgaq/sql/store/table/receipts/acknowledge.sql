-- Finishes the messages whose receipts still hold, and gives those receipts. `results` maps
-- receipts to results.
create or replace function pgaq_store.acknowledge(
  q pgaq_private.queues, the_lane int, receipts text[], results jsonb default null
) returns text[] language plpgsql as $$
declare
  -- Below this, the extra statement costs more than it saves.
  large_batch constant int := 16;
  removed text[];
  valid record;
begin
  if cardinality(receipts) = 1 and pgaq_private.receipt_part(receipts[1], 'place') <> '' then
    if pgaq_store.remove_one_held(q, the_lane, receipts[1], results -> receipts[1]) then
      return receipts;
    end if;
  elsif cardinality(receipts) > large_batch and pgaq_private.only_deletes(q)
    and not pgaq_private.limits_running(q)  -- That frees places, and so wakes consumers.
  then
    removed := pgaq_store.remove_held(q, the_lane, receipts, results);
    if cardinality(removed) = cardinality(receipts) then
      return removed;
    end if;
  end if;
  valid := pgaq_store.lock_by_receipt(the_lane, receipts);
  if valid.tids is not null then
    if q.history > interval '0' then
      perform pgaq_store.record_rows(q, the_lane, 'processed', valid.tids, valid.attempts,
        results => pgaq_private.results_for(valid.receipts, results));
    end if;
    perform pgaq_store.remove_processed(valid.tids, q);
  end if;
  return removed || valid.receipts;
end $$;

-- The short way for a batch: a row that this transaction holds is where its receipt says, so no
-- index is needed. Whatever needs more than a delete is left to remove_processed.
create or replace function pgaq_store.remove_held(
  q pgaq_private.queues, the_lane int, receipts text[], results jsonb
) returns text[] language plpgsql as $$
declare
  mine constant text := '%:' || pg_current_xact_id_if_assigned() || ':' || the_lane || ':(%)';
  held constant text[] := array(select r from unnest(receipts) r where r collate "C" like mine);
  tids tid[];
  removed text[];
begin
  begin
    tids := array(select pgaq_private.receipt_part(r, 'place')::tid from unnest(held) r);
  exception when invalid_text_representation then
    return null;
  end;

  if q.history > interval '0' then
    return pgaq_store.remove_held_and_record(q, the_lane, held, tids, results);
  end if;
  with gone as (
    delete from pgaq_store.deliveries d using unnest(held, tids) h (receipt, tid)
    where d.ctid = h.tid and pgaq_private.is_simply_held(
      h.receipt, the_lane, d.delivery, d.lane, d.leased_until, d.shared, d.died_in)
    returning h.receipt)
  select array_agg(receipt) into removed from gone;
  return removed;
end $$;

-- The same for one message, which is how a transactional job ends. A statement without joins or
-- aggregates starts in a fraction of the time. False leaves the receipt to the general way.
create or replace function pgaq_store.remove_one_held(
  q pgaq_private.queues, the_lane int, receipt text, result jsonb
) returns boolean language plpgsql as $$
declare
  mine constant text := '%:' || pg_current_xact_id_if_assigned() || ':' || the_lane || ':(%)';
  place constant text := pgaq_private.receipt_part(receipt, 'place');
  its_tid tid;
  gone record;
  segment int;
begin
  if (q.lane is not null and pgaq_private.only_deletes(q) and not pgaq_private.limits_running(q)
    and pgaq_private.is_receipt(receipt) and receipt collate "C" like mine
    and place collate "C" ~ '^[(][0-9]{1,9},[0-9]{1,4}[)]$') is not true
  then
    return false;
  end if;

  its_tid := place::tid;
  delete from pgaq_store.deliveries d
  where d.ctid = its_tid and d.key is null  -- To free a key wakes consumers.
    and pgaq_private.is_simply_held(
      receipt, the_lane, d.delivery, d.lane, d.leased_until, d.shared, d.died_in)
  returning d.id, d.enqueued_at, d.payload, d.bytes, d.headers, d.correlation, d.tenant,
    d.exception_queue, d.priority, d.own_max_attempts
  into gone;
  if not found then
    return false;
  end if;

  if q.history > interval '0' then
    segment := pgaq_private.history_segment_for(q.history);
    insert into pgaq_private.history (
      segment, message_id, queue_id, event, attempt, value, enqueued_at, payload, bytes, headers,
      correlation, tenant, exception_queue, priority, max_attempts)
    values (
      segment, gone.id, q.id, 'processed', pgaq_private.receipt_part(receipt, 'attempt')::int,
      result, gone.enqueued_at, gone.payload, gone.bytes, gone.headers, gone.correlation,
      gone.tenant, gone.exception_queue, gone.priority, gone.own_max_attempts);
  end if;
  return true;
end $$;
