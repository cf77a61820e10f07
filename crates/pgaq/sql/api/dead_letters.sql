create or replace function pgaq.dead_letters(queue text, max_rows int default null) returns table (
  id bigint, consumer text, attempts int, payload jsonb, last_error text, reason text, bytes bytea, priority int,
  correlation text, headers jsonb, key text, enqueued_at timestamptz, died_at timestamptz, exception_queue text
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query
    select m.id, (dead.death).consumer, (dead.death).attempts, m.payload, pgaq_private.last_error(q.id, (dead.death).consumer, m.id),
      (dead.death).reason, m.bytes, m.priority, m.correlation, m.headers, m.key, m.enqueued_at, (dead.death).at, dead.lies_in::text
    from (
      select i.message, i.death, e.name as lies_in
      from pgaq_private.exception_queues_of(q) e,
        pgaq_store.inspect(e, e.lane, pgaq_private.all_positions(), null, max_rows, only_died_in => q.id) i
      union all  -- those that nobody has moved yet
      select i.message, i.death,
        (select e.name from pgaq_private.queues e where e.id = pgaq_private.exception_queue_for(q, (i.message).exception_queue))
      from pgaq_private.consumers_of(q) c, pgaq_store.inspect(q, c.lane, pgaq_private.all_positions(), '{dead}', max_rows) i
      union all
      select s.message, row(q.name, s.consumer, 'max_attempts', s.failures, clock_timestamp(), null)::pgaq_private.death,
        (select e.name from pgaq_private.queues e where e.id = pgaq_private.exception_queue_for(q, null))
      from pgaq_private.ring_spent(q) s
    ) dead, lateral (select (dead.message).*) m
    order by m.id, 2 limit max_rows;
end $$;
comment on function pgaq.dead_letters is 'The messages that died in a queue, and why';
