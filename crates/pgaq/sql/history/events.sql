-- The history is a list of events. Each is written by the transaction that it happens in, so a
-- rollback leaves none, and nothing is ever updated. A reader puts the story together.
--
--   started           a hold or a lease began an attempt
--   extended          the lease got a new end
--   progress          the worker reported some
--   failed, snoozed   the attempt was given back, or its failure was recorded
--   processed         an ack, or a dequeue, which starts and ends its attempt in one event
--   result            that of a dequeue, reported later in the same transaction
--   dead, cancelled   the other two ends
--   redriven          a dead letter or a replayed message came back, and its attempts start again

-- Whether a state, or the event of the same name, is an end.
create or replace function pgaq_private.is_end(state text)
returns boolean language sql immutable as $$
  select state in ('processed', 'dead', 'cancelled')
$$;

-- Whether an event is shown, in a queue with this `history`. Its segment outlasts that.
create or replace function pgaq_private.is_remembered(event text, at timestamptz, history interval)
returns boolean language sql as $$
  select at + pgaq_private.kept_for(history) > clock_timestamp()
    and (history > interval '0' or event in ('progress', 'cancelled'))
$$;

-- The events of these messages. The plan is made for each call, so that it locks only the segments
-- that are in use.
create or replace function pgaq_private.history_of(ids bigint[])
returns setof pgaq_private.history language plpgsql stable
set plan_cache_mode = force_custom_plan set enable_partition_pruning = on
set enable_seqscan = off set jit = off as $$
declare
  in_use constant int[] := pgaq_private.history_segments_in_use();
begin
  return query
    select h.* from pgaq_private.history h
    where h.segment = any(in_use) and h.message_id = any(ids)
      and pgaq_private.is_remembered(
        h.event, h.at, (select q.history from pgaq_private.queues q where q.id = h.queue_id));
end $$;

create or replace function pgaq_private.events_of(id bigint)
returns setof pgaq_private.event language plpgsql stable as $$
begin
  return query
    select queue_id, consumer collate "default",
      (count(*) filter (where event = 'redriven')
        over (partition by queue_id, consumer order by at))::int,
      event collate "default", at, attempt, enqueued_at, started_at, leased_until, why, value,
      worker, login, client_addr, pid
    from pgaq_private.history_of(array[id]);
end $$;
