-- After one message with many parents, the planner expects every message to have as many, and would
-- read all dependencies for each row. So it is kept to indexes.
create or replace function pgaq.messages(
  queue text, max_rows int default null, only_id bigint default null
) returns table (
  id bigint, consumer text, address text, payload jsonb, state text, attempts int, priority int,
  correlation text, headers jsonb, key text, bytes bytea, enqueued_at timestamptz,
  ready_at timestamptz, expires_at timestamptz, original_id bigint, original_queue text,
  last_error text, group_id bigint, exception_queue text, depends_on bigint[]
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off
set enable_seqscan = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  in_ring constant boolean := pgaq_private.is_ring(q);
begin
  return query
    with listed (name, address, addressee, message, state, failures, died_in, death) as (
      select c.name, c.address, c.addressee, i.*
      from pgaq_private.consumers_of(q) c,
        pgaq_private.messages_in_lane(q, c.lane, max_rows, only_id) i
      where not in_ring
      union all
      -- An exception queue also shows the dead that nobody has moved to it yet.
      select null, null, null, i.*
      from pgaq_private.unmoved_dead(q, pgaq_private.all_positions(), null) i
      where q.takes_dead
      union all
      select r.consumer, r.address, r.addressee, r.message, r.state, r.failures, null, null
      from pgaq_private.ring_messages(q, max_rows, only_id) r
      where in_ring)
    select m.id,
      -- For a route, the consumer is the one that it reaches at its address.
      case when l.address is null then l.name else l.addressee end as recipient,
      l.address, pgaq_gate.legible(m.payload), l.state, l.failures, m.priority,
      pgaq_gate.legible(m.correlation), pgaq_gate.legible(m.headers), pgaq_gate.legible(m.key),
      m.bytes, m.enqueued_at,
      -- A processed message's due time is the end of its retention.
      case when l.state <> 'processed' then m.ready_at end,
      m.expires_at, m.original_id, m.original_queue,
      case
        when l.died_in is not null then pgaq_private.last_error(l.died_in, (l.death).consumer, m.id)
        when l.failures > 0 then pgaq_private.last_error(q.id, l.name, m.id)
      end,
      m.group_id, m.exception_queue,
      (select array_agg(d.parent_id) from pgaq_private.dependencies d where d.message_id = m.id)
    from listed l, lateral (select (l.message).*) m
    where only_id is null or m.id = only_id
    order by m.priority * q.by_priority::int, m.id, recipient, l.address
    limit max_rows;
end $$;

comment on function pgaq.messages is $doc$
Lists the messages of a queue or ring that are not dead, in dequeue order.

Returns a row for each consumer of each message: at most `max_rows` rows, and only those of message
`only_id` if that is given. `attempts` counts the failed ones. For a message that waits for a route,
`address` is where the route leads.

| `state` | The message |
|---|---|
| `ready` | can be dequeued, once those before it with the same key are done |
| `waiting` | is delayed, waits for a retry, or waits for a message that it depends on |
| `in flight` | is held by an open transaction |
| `leased` | is under a lease; the counts and `search_messages` call this in flight too |
| `processed` | is done, and kept for the queue's `retention` |

Needs the `dequeue` or the `manage` right.
$doc$;

-- One consumer's messages that are not dead. The processed ones are kept in the lane's negative.
create or replace function pgaq_private.messages_in_lane(
  q pgaq_private.queues, lane int, max_rows int, only_id bigint
) returns setof pgaq_private.inspection language sql as $$
  select i.*
  from (values (lane), (-lane)) lanes (number),
    pgaq_store.inspect(q, lanes.number,
      case
        when only_id is null then pgaq_private.all_positions()
        else pgaq_store.positions_of(q, lanes.number, array[only_id])
      end,
      '{ready,waiting,in flight,leased,processed}', max_rows) i
$$;
