create or replace function pgaq.messages(queue text, max_rows int default null, only_id bigint default null) returns table (
  id bigint, consumer text, address text, payload jsonb, state text, attempts int, priority int, correlation text, headers jsonb,
  key text, bytes bytea, enqueued_at timestamptz, ready_at timestamptz, expires_at timestamptz, original_id bigint, original_queue text,
  last_error text, group_id bigint, exception_queue text, depends_on bigint[]
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query
    select m.id, case when s.address is null then s.name else s.addressee end, s.address, m.payload, s.state, s.failures, m.priority,
      m.correlation, m.headers, m.key, m.bytes, m.enqueued_at, case when s.state <> 'processed' then m.ready_at end, m.expires_at,
      m.original_id, m.original_queue,
      case when s.died_in is not null then pgaq_private.last_error(s.died_in, (s.death).consumer, m.id)
           when s.failures > 0 then pgaq_private.last_error(q.id, s.name, m.id) end,
      m.group_id, m.exception_queue,
      (select array_agg(e.parent_id) from pgaq_private.dependencies e where e.message_id = m.id)
    from (
      select c.name, c.address, c.addressee, i.*
      from pgaq_private.consumers_of(q) c, unnest(array[c.lane, -c.lane]) lane (number), pgaq_store.inspect(q, lane.number,
        case when only_id is null then pgaq_private.all_positions() else pgaq_store.positions_of(q, lane.number, array[only_id]) end,
        '{ready,waiting,leased,processed}', max_rows) i
      union all
      select null, null, null, i.* from pgaq_private.unmoved_dead(q, pgaq_private.all_positions(), null) i where q.takes_dead
      union all
      select r.consumer, r.address, r.addressee, r.message, r.state, 0, null, null from pgaq_private.ring_messages(q, max_rows, only_id) r where q.kind = 'ring'
    ) s, lateral (select (s.message).*) m
    where only_id is null or m.id = only_id
    order by m.priority * q.by_priority::int, m.id, 2, 3 limit max_rows;
end $$;
comment on function pgaq.messages is 'A row for each delivery that is not dead, in dequeue order';
