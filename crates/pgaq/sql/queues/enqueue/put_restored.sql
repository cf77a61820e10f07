-- Stores deliveries that had a past in another system, with their own times and counts of attempts.
-- The arrays have an entry for each. An outcome is null for a delivery that is still to be made,
-- 'processed' for one that is only retained, and else its reason of death.
create or replace function pgaq_private.put_restored(
  q pgaq_private.queues, messages pgaq.message[], lanes int[], outcomes text[],
  ended_at timestamptz[], first_new_id bigint
) returns void language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  live pgaq_private.delivery[];
  dead record;
begin
  perform pgaq_private.check_content(q.name, payload, bytes, correlation, headers)
  from unnest(messages)
  where correlation is not null or bytes is not null or not pgaq_private.is_small(payload);

  -- 1. The live and the retained. A row that was tried, or that comes to an old position, must look
  -- like one that was rewritten: it has a due time, and a rewrite's number.
  live := array(
    select pgaq_private.restored_delivery(q, m,
      lane => case when outcome is null then lane else -lane end,
      delivery => case when is_rewrite then nextval('pgaq_private.rewrites') end,
      due => case
        when outcome = 'processed' then coalesce(ended, clock) + q.retention
        when is_rewrite then greatest((m).ready_at, clock)
        else (m).ready_at
      end)
    from (select unnest(messages), unnest(lanes), unnest(outcomes), unnest(ended_at))
        given (m, lane, outcome, ended),
      lateral (select (m).attempt > 1 or (m).id < first_new_id) old (is_rewrite)
    where outcome is null or outcome = 'processed');
  if pgaq_store.put_rows(q, live) > 0 then
    perform pgaq_private.wake(q.id);
  end if;

  -- 2. The dead, by exception queue.
  for dead in
    select e as target, array_agg(pgaq_private.as_dead_letter(
      q, c.name, pgaq_private.restored_delivery(q, m, given.lane, null, null), (m).attempt - 1,
      outcome, coalesce(ended, clock), e.lane)) as letters
    from (select unnest(messages), unnest(lanes), unnest(outcomes), unnest(ended_at))
        given (m, lane, outcome, ended)
      join pgaq_private.queues e on e.id = pgaq_private.exception_queue_for(q, (m).exception_queue)
      left join pgaq_private.consumers c on (c.queue_id, c.lane) = (q.id, given.lane)
    where outcome <> 'processed'
    group by e.id
  loop
    perform pgaq_store.put_rows(dead.target, dead.letters), pgaq_private.wake((dead.target).id);
  end loop;
end $$;

-- A message as a row of `lane`. A retained one, whose lane is negative, neither waits nor expires.
create or replace function pgaq_private.restored_delivery(
  q pgaq_private.queues, m pgaq.message, lane int, delivery bigint, due timestamptz
) returns pgaq_private.delivery language sql immutable as $$
  select row(lane, lane, m.attempt - 1, m.id, delivery, null, m.enqueued_at, m.priority,
    m.group_id is not null and lane > 0, false,
    pgaq_private.position(m.priority * q.by_priority::int, m.id), m.payload, m.bytes, m.headers,
    m.correlation, m.group_id::text, due, case when lane > 0 then m.expires_at end, null, null,
    null, m.exception_queue, null, null, null, null)::pgaq_private.delivery
$$;
