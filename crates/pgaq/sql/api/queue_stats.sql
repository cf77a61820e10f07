create or replace function pgaq.queue_stats(name text default null, count_limit int default null)
returns table (
  queue text, consumer text, ready bigint, waiting bigint, in_flight bigint, dead bigint,
  processed bigint, oldest_ready_at timestamptz, enqueued bigint, estimated boolean,
  failures bigint
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  only_queue int;
begin
  if name is not null then
    only_queue := (pgaq_private.open_queue(name, 'any')).id;
  end if;
  perform pgaq_private.check_count_limit(count_limit);

  return query
    with counts as materialized (
      select * from pgaq_private.queue_counts(only_queue, count_limit)
      union all
      select * from pgaq_private.ring_counts(only_queue)
    ), moved as materialized (
      -- Dead letters count for the queue that they died in, wherever they lie now.
      select d.queue_id, coalesce(d.consumer, '') as consumer, sum(d.dead) as dead,
        bool_or(d.estimated) as estimated
      from pgaq_private.queues e, pgaq_store.count_dead(e, count_limit, only_queue) d
      where e.takes_dead
      group by 1, 2
    )
    select q.name::text, c.name,
      coalesce(n.ready, 0)::bigint, coalesce(n.waiting, 0)::bigint,
      coalesce(n.in_flight, 0)::bigint, (coalesce(n.dead, 0) + coalesce(moved.dead, 0))::bigint,
      coalesce(n.processed, 0)::bigint, n.oldest_ready_at,
      case
        when pgaq_private.is_ring(q) then pgaq_private.ring_head(pgaq_private.ring_of(q))
        else coalesce(pg_sequence_last_value(q.deliveries), 0)
      end,
      -- A sample of a queue's dead letters can miss a consumer's altogether.
      n.estimated is true or q.id in (select m.queue_id from moved m where m.estimated),
      coalesce(n.failures, 0)::bigint
    from pgaq_private.queues q
      left join pgaq_private.consumers_of(q) c on true
      left join counts n on n.lane = c.lane
      left join moved on moved.queue_id = q.id and moved.consumer = coalesce(c.name, '')
    where (only_queue is null or q.id = only_queue) and pgaq_private.may(q.rights, 'any')
    order by 1, 2;
end $$;

comment on function pgaq.queue_stats is $doc$
Counts messages by state, for each consumer of one queue or ring, or of all.

The states are those of `messages`; `in_flight` counts the held and the leased. `dead` counts those
that died in this queue. `oldest_ready_at` is the time since which a consumer could have taken the
message that has been ready longest. `enqueued` counts all that were ever enqueued, those that were
rolled back too. `failures` counts the failed attempts at the messages that are still pending.

Without a `count_limit` the counts are exact, and every message is read. With one, a consumer's
messages beyond that many are estimated from samples, and `estimated` is true. Even then, `ready` is
0 only if no message is ready.

Needs some right on the queue; without a `name` it shows the queues on which the caller has one.
$doc$;

-- The counts of the lanes of one queue, or of all that the caller has a right on. An empty lane may
-- have no row. Here `dead` are those that nobody has moved yet.
create or replace function pgaq_private.queue_counts(only_queue int, count_limit int)
returns table (
  lane int, ready numeric, waiting numeric, in_flight numeric, dead numeric, processed numeric,
  oldest_ready_at timestamptz, estimated boolean, failures numeric
) language plpgsql rows 10000 as $$
begin
  return query
    with present as materialized (
      -- Among many queues most lanes are empty, and need no call.
      select l.lane from pgaq_private.queue_tables t, pgaq_store.lanes_present(t.id) l (lane)
      where only_queue is null
    ), wanted as materialized (
      -- A consumer's processed messages are kept in its lane's negative.
      select q, c.lane, side.number
      from pgaq_private.queues q, pgaq_private.consumers_of(q) c,
        lateral (values (c.lane), (-c.lane)) side (number)
      where q.kind in ('queue', 'exception') and pgaq_private.may(q.rights, 'any')
        and (only_queue is null or q.id = only_queue)
        and (only_queue is not null or side.number in (select p.lane from present p))
    )
    select w.lane, sum(n.ready), sum(n.waiting), sum(n.in_flight), sum(n.dead), sum(n.processed),
      min(n.oldest_ready_at), bool_or(n.estimated), sum(n.failures)
    from wanted w, pgaq_store.count_by_state(w.q, w.number, count_limit) n
    group by w.lane;
end $$;

-- The same for the readers of rings. What a reader has not read is ready, unless it is dead.
create or replace function pgaq_private.ring_counts(only_queue int)
returns table (
  lane int, ready numeric, waiting numeric, in_flight numeric, dead numeric, processed numeric,
  oldest_ready_at timestamptz, estimated boolean, failures numeric
) language plpgsql as $$
declare
  q pgaq_private.queues;
  lanes_of_dead int[];
  backlog record;
begin
  waiting := 0;
  in_flight := 0;
  processed := 0;
  estimated := false;
  for q in
    select s.* from pgaq_private.rings r join pgaq_private.queues s using (id)
    where (only_queue is null or s.id = only_queue) and pgaq_private.may(s.rights, 'any')
  loop
    lanes_of_dead := array(select s.lane from pgaq_private.ring_dead_messages(q) s);
    for backlog in select * from pgaq_private.ring_backlogs(pgaq_private.ring_of(q)) loop
      lane := backlog.lane;
      dead := cardinality(array_positions(lanes_of_dead, backlog.lane));
      ready := backlog.unread - dead;
      oldest_ready_at := case when ready > 0 then (backlog.next).enqueued_at end;
      failures := case when dead = 0 then backlog.failures end;
      return next;
    end loop;
  end loop;
end $$;
