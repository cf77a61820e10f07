create or replace function pgaq.queue_stats(name text default null, count_limit int default null) returns table (
  queue text, consumer text, ready bigint, waiting bigint, in_flight bigint, dead bigint, processed bigint,
  oldest_ready_at timestamptz, enqueued bigint, estimated boolean
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  running constant xid[] := pgaq_private.running_transactions();
  chosen pgaq_private.queues;
begin
  if name is not null then
    chosen := pgaq_private.open_queue(name, 'any');
  end if;
  if count_limit < 1 then
    raise exception 'count_limit must be at least 1' using errcode = 'AQ006', hint = 'Leave it out for exact counts.';
  end if;
  return query
    with moved as materialized (
      select d.queue_id, coalesce(d.consumer, '') as consumer, sum(d.dead) as dead, bool_or(d.estimated) as estimated
      from pgaq_private.queues e, pgaq_store.count_dead(e, count_limit, chosen.id) d where e.takes_dead group by 1, 2
    ), present as materialized (  -- most lanes are empty, and need no call
      select l.lane from pgaq_private.queue_tables t join pgaq_private.queues e on e.id = t.exception_queue_id, pgaq_store.lanes_present(e) l (lane)
      where chosen.id is null
    ), readers as materialized (
      select b.lane, b.unread, (b.next).enqueued_at, cardinality(array_positions(spent.lanes, b.lane)) as dead
      from (select q from pgaq_private.queues q where q.kind = 'ring' and q.id = coalesce(chosen.id, q.id) offset 0) rings,
        lateral (select array(select s.lane from pgaq_private.ring_spent(rings.q) s) offset 0) spent (lanes),
        pgaq_private.ring_backlogs(pgaq_private.ring_of(rings.q)) b)
    select q.name::text, c.name, coalesce(r.unread - r.dead, n.ready, 0)::bigint, coalesce(n.waiting, 0)::bigint, coalesce(n.in_flight, 0)::bigint,
      (coalesce(moved.dead, 0) + coalesce(r.dead, n.dead, 0))::bigint, coalesce(kept.processed, 0)::bigint,
      case when r.unread > r.dead then r.enqueued_at else n.oldest_ready_at end,
      case q.kind when 'ring' then pgaq_private.ring_head(pgaq_private.ring_of(q)) else coalesce(pg_sequence_last_value(q.deliveries), 0) end,
      (n.estimated or kept.estimated or moved.estimated) is true
    from pgaq_private.queues q
      left join pgaq_private.consumers_of(q) c on true
      left join lateral (
        select * from pgaq_store.count_by_state(q, c.lane, count_limit, running) where chosen.id is not null or c.lane in (select lane from present) offset 0) n on true
      left join lateral (
        select * from pgaq_store.count_by_state(q, -c.lane, count_limit, running) where chosen.id is not null or -c.lane in (select lane from present) offset 0) kept on true
      left join readers r on r.lane = c.lane
      left join moved on moved.queue_id = q.id and moved.consumer = coalesce(c.name, '')
    where (chosen.id is null or q.id = chosen.id) and pgaq_private.may(q.rights, 'any')
    order by 1, 2;
end $$;
comment on function pgaq.queue_stats is 'Counts by state for each consumer of one queue or of all; past count_limit messages, estimates';
