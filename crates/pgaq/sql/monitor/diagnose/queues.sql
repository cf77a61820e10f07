create or replace function pgaq_gate.diagnose_queues(max_message_age interval) returns setof pgaq_gate.finding
language plpgsql as $$
begin
  return query
    with stats as materialized (select * from pgaq.quick_stats()), queues as materialized (select * from pgaq.queues)
    select 'warning', 'dead_letters', d.queue, null,
      format('Queue "%s" has %s%s dead letter%s.', d.queue, case when d.estimated then 'about ' end, d.dead, case when d.dead > 1 then 's' end)
        || coalesce(' ' || case when d.rank <= 20 then pgaq_gate.first_death(d.queue) end, ''),
      format('Mend the cause, then redrive: select pgaq.redrive(%L).', d.queue)
    from (
      select s.queue, sum(s.dead) as dead, bool_or(s.estimated) as estimated, row_number() over (order by sum(s.dead) desc) as rank
      from stats s group by 1 having sum(s.dead) > 0) d
    union all
    select 'warning', case when s.consumer is null then 'stale_backlog' else 'abandoned_subscriber' end, s.queue, s.consumer,
      format('%s has left a message waiting for %s, and %s%s are ready.',
        case when s.consumer is null then format('Queue "%s"', s.queue) else format('Subscriber "%s" of "%s"', s.consumer, s.queue) end,
        pgaq_gate.in_words(clock_timestamp() - s.oldest_ready_at), case when s.estimated then 'about ' end, s.ready),
      case when s.in_flight > 0 then 'Its consumers are at work but behind: add more, or look for one that hangs.'
        when s.consumer is null then 'Start its consumer.'
        else format('Start its consumer or, if it is gone for good: select pgaq.unsubscribe(%L, %L).', s.queue, s.consumer) end
    from stats s join queues q on q.name = s.queue
    where s.oldest_ready_at < clock_timestamp() - max_message_age and q.kind <> 'exception' and q.dequeue_enabled
      and not exists (select from pgaq.subscribers c where c.queue = s.queue and c.name = s.consumer and c.address is not null)
    union all
    select 'warning', 'route_behind', s.queue, s.consumer,
      format('The route from "%s" to "%s" is %s, and has left a message waiting for %s.', s.queue, s.consumer, p.state,
        pgaq_gate.in_words(clock_timestamp() - s.oldest_ready_at)),
      case p.state when 'disabled' then 'Enable it or its schedule; or drop it, if it is no longer wanted.'
        else 'Check that a daemon serves this database, and that the destination has room and keeps up.' end
    from stats s join pgaq.propagations p on p.queue = s.queue and p.name = s.consumer
    where s.oldest_ready_at < clock_timestamp() - max_message_age and p.state in ('running', 'disabled')
    union all
    select 'warning', 'queue_stopped', s.queue, null,
      format('Queue "%s" is stopped for dequeue, with %s ready.', s.queue, sum(s.ready)),
      format('Start it: select pgaq.start_queue(%L).', s.queue)
    from stats s join queues q on q.name = s.queue
    where not q.dequeue_enabled and q.kind <> 'exception' group by s.queue having sum(s.ready) > 0;
end $$;

-- Why a queue's first dead letter died, for a caller who may see it.
create or replace function pgaq_gate.first_death(queue text) returns text
language plpgsql as $$
begin
  if pgaq.has_queue_privilege(queue, 'manage') or pgaq.has_queue_privilege(queue, 'dequeue') then
    return (select coalesce('First error: ' || pgaq_gate.in_brief(s.last_error), 'First reason: ' || (s.death ->> 'reason') || '.')
            from pgaq.search_messages(queue, 'dead', max_rows => 1) s limit 1);
  end if;
  return null;
end $$;
