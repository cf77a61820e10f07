create or replace function pgaq.dead_letters(queue text, max_rows int default null)
returns table (
  id bigint, consumer text, attempts int, payload jsonb, last_error text, reason text,
  bytes bytea, priority int, correlation text, headers jsonb, key text,
  enqueued_at timestamptz, died_at timestamptz, exception_queue text
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  in_ring constant boolean := pgaq_private.is_ring(q);
begin
  return query
    with moved as materialized (
      select i.message, i.death, e.id as exception_queue_id
      from pgaq_private.exception_queues_of(q) e,
        pgaq_store.inspect(
          e, e.lane, pgaq_private.all_positions(), null, max_rows, only_died_in => q.id) i
    ), unmoved as (
      select i.message, i.death
      from pgaq_private.consumers_of(q) c,
        pgaq_private.possible_deaths(q, c.lane, max_rows) ranges,
        pgaq_store.inspect(q, c.lane, ranges, '{dead}', max_rows) i
      -- This may have to read the ready messages, so it is left out if the list is full already.
      where not in_ring and (max_rows is null or (select count(*) from moved) < max_rows)
      union all
      select i.message, i.death from pgaq_private.dead_in_ring(q, max_rows) i where in_ring
    ), dead as (
      select * from moved
      union all
      select u.*, pgaq_private.exception_queue_for(q, (u.message).exception_queue) from unmoved u
    )
    select m.id, (d.death).consumer, (d.death).attempts, pgaq_gate.legible(m.payload),
      pgaq_private.last_error(q.id, (d.death).consumer, m.id), (d.death).reason,
      m.bytes, m.priority, pgaq_gate.legible(m.correlation), pgaq_gate.legible(m.headers),
      pgaq_gate.legible(m.key), m.enqueued_at, (d.death).at,
      (select e.name::text from pgaq_private.queues e where e.id = d.exception_queue_id)
    from dead d, lateral (select (d.message).*) m
    order by m.id, (d.death).consumer
    limit max_rows;
end $$;

comment on function pgaq.dead_letters is $doc$
Lists the messages that died in a queue or ring, and why.

Returns a row for each consumer that a message died with, ordered by id, and at most `max_rows` of
them. `reason` is `max_attempts`, `expired`, `rejected`, `given_up` or `dependency`.
`exception_queue` is where the dead letter can be dequeued.

Needs the `dequeue` or the `manage` right.
$doc$;
