-- The findings that come from the counts. They share one query so that they share one reading of
-- pgaq.quick_stats, which is most of the doctor's work.
create or replace function pgaq_gate.diagnose_queues(max_message_age interval)
returns setof pgaq_gate.finding language plpgsql as $$
declare
  -- Quoting a queue's first error takes a search, so only those with most dead letters get one.
  max_errors_quoted constant int := 20;
  -- Fewer rejections in a row than this may be the fault of those messages alone.
  max_stray_rejections constant int := 3;
begin
  return query
    with stats as materialized (
      select s.*, clock_timestamp() - s.oldest_ready_at as age from pgaq.quick_stats() s
    ), queues as materialized (
      -- Nobody need consume an exception queue.
      select q.name, q.enqueue_enabled, q.dequeue_enabled
      from pgaq.queues q where q.kind <> 'exception'
    ), with_dead as (
      select s.queue, sum(s.dead) as dead, bool_or(s.estimated) as estimated,
        row_number() over (order by sum(s.dead) desc) as rank
      from stats s group by s.queue having sum(s.dead) > 0
    )

    -- 1. A queue has dead letters.
    select 'warning', 'dead_letters', d.queue, null,
      concat_ws(' ',
        format('Queue "%s" has %s dead %s.', d.queue, pgaq_gate.as_count(d.dead, d.estimated),
          case when d.dead > 1 then 'letters' else 'letter' end),
        case when d.rank <= max_errors_quoted then pgaq_gate.first_death(d.queue) end),
      format('Mend the cause, then redrive: select pgaq.redrive(%L).', d.queue)
    from with_dead d

    -- 2. A consumer has left a message that it could have taken.
    union all
    select 'warning',
      case when s.consumer is null then 'stale_backlog' else 'abandoned_subscriber' end,
      s.queue, s.consumer,
      format('%s has left a message waiting for %s, and %s are ready.',
        case
          when s.consumer is null then format('Queue "%s"', s.queue)
          else format('Subscriber "%s" of "%s"', s.consumer, s.queue)
        end,
        pgaq_gate.in_words(s.age), pgaq_gate.as_count(s.ready, s.estimated)),
      case
        when s.in_flight > 0
          then 'Its consumers are at work but behind: add more, or look for one that hangs.'
        when s.consumer is null then 'Start its consumer.'
        else format(
          'Start its consumer. If that is gone for good, discard its messages with it: '
            || 'select pgaq.unsubscribe(%L, %L).',
          s.queue, s.consumer)
      end
    from stats s join queues q on q.name = s.queue
    where q.dequeue_enabled
      and case when s.age > max_message_age
        then not pgaq_gate.is_held_back(s.queue, s.consumer, max_message_age) end
      and not exists (
        select from pgaq.subscribers route
        where route.queue = s.queue and route.name = s.consumer and route.address is not null)
      and not exists (
        select from pgaq.callbacks cb
        where cb.queue = s.queue and cb.consumer is not distinct from s.consumer and not cb.enabled)

    -- 3. A route has done so. One that is failing or has diverged has a finding of its own.
    union all
    select 'warning', 'route_behind', s.queue, s.consumer,
      format('The route from "%s" to "%s" is %s, and has left a message waiting for %s.',
        s.queue, s.consumer, p.state, pgaq_gate.in_words(s.age)),
      case p.state
        when 'disabled' then 'Enable it or its schedule; or drop it, if it is no longer wanted.'
        else 'Check that a daemon serves this database, '
          || 'and that the destination has room and keeps up.'
      end
    from stats s join pgaq.propagations p on p.queue = s.queue and p.name = s.consumer
    where s.age > max_message_age and p.state in ('running', 'disabled') and not p.waits_for_room

    -- 4. A route's destination rejects what it is sent. That is over when the dead letters are.
    union all
    select case when p.rejected_in_a_row < max_stray_rejections then 'warning' else 'critical' end,
      'route_rejecting', s.queue, s.consumer,
      concat_ws(' ',
        format('The destination of the route from "%s" to "%s" has rejected the last %s.',
          s.queue, s.consumer,
          coalesce(nullif(p.rejected_in_a_row, 1) || ' messages', 'message')),
        pgaq_gate.first_death(s.queue, s.consumer)),
      format('Mend the destination or the messages, then redrive: '
        || 'select pgaq.redrive(%L, consumer => %L).', s.queue, s.consumer)
    from stats s join pgaq.propagations p on p.queue = s.queue and p.name = s.consumer
    where p.rejected_in_a_row > 0 and s.dead > 0

    -- 5. A queue refuses its producers or its consumers.
    union all
    select 'warning', 'queue_stopped', s.queue, null,
      format('Queue "%s" is stopped for %s, with %s ready.', s.queue,
        concat_ws(' and ',
          case when not q.enqueue_enabled then 'enqueue' end,
          case when not q.dequeue_enabled then 'dequeue' end),
        pgaq_gate.as_count(sum(s.ready), bool_or(s.estimated))),
      format('Start it: select pgaq.start_queue(%L).', s.queue)
    from stats s join queues q on q.name = s.queue
    where not (q.enqueue_enabled and q.dequeue_enabled)
    group by s.queue, q.enqueue_enabled, q.dequeue_enabled

    -- 6. Messages wait for a callback that is paused.
    union all
    select 'warning', 'callback_paused', s.queue, s.consumer,
      format('The callback %s of "%s" is paused, with %s ready.',
        cb.procedure, s.queue, pgaq_gate.as_count(s.ready, s.estimated)),
      format('Resume it: select pgaq.enable_callback(%L, %L).', s.queue, s.consumer)
    from stats s
      join pgaq.callbacks cb on cb.queue = s.queue and cb.consumer is not distinct from s.consumer
    where not cb.enabled and s.ready > 0;
end $$;

-- Whether flow control is why a consumer has not taken its messages that are older than `age`, or
-- else a hold, which has a finding of its own.
create or replace function pgaq_gate.is_held_back(queue text, consumer text, age interval)
returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'any');
  c constant pgaq_private.consumers :=
    pgaq_private.consumer_named(q, consumer, routes_too => true);
begin
  if pgaq_private.is_ring(q) and exists (
    select from pgaq.ring_status(queue) r
    where r.consumer is not distinct from is_held_back.consumer and r.reading_held)
  then
    return true;
  elsif not q.has_flow_control then
    return false;
  end if;
  return pgaq_private.throttled_for(q, c) is not null or pgaq_private.uses_up_rate(q, c)
    or (pgaq_private.limits_running(q)
      and (pgaq_store.takeable_since(q, c.lane) < clock_timestamp() - age) is not true);
end $$;

-- A count for a finding to quote, marked if it is an estimate.
create or replace function pgaq_gate.as_count(count numeric, estimated boolean)
returns text language sql immutable as $$
  select case when estimated then 'about ' else '' end || count::text
$$;

-- Why the first dead letter of a queue, or of one of its consumers, died. It is null if the caller
-- may not see its messages.
create or replace function pgaq_gate.first_death(queue text, consumer text default null)
returns text language plpgsql as $$
begin
  if pgaq.has_queue_privilege(queue, 'manage') or pgaq.has_queue_privilege(queue, 'dequeue') then
    return (
      select coalesce(
        'First error: ' || pgaq_gate.in_brief(s.last_error),
        'First reason: ' || (s.death ->> 'reason') || '.')
      from pgaq.search_messages(queue, 'dead', consumer, max_rows => 1) s limit 1);
  end if;
  return null;
end $$;
