create or replace function pgaq.search_messages(
  queue text, state text default null, consumer text default null, containing text default null, correlation text default null,
  reason text default null, error_like text default null, id bigint default null,
  after numeric default null, max_rows int default 50, time_limit interval default '100 ms'
) returns table (delivery_state text, recipient text, message pgaq.message, attempts int, last_error text, death jsonb, next numeric)
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  f constant pgaq_private.search := row(id, state, lower(containing), correlation, consumer, reason, error_like,
    coalesce(after, -1e30), max_rows, clock_timestamp() + time_limit, pgaq_private.running_transactions());
begin
  if state not in ('ready', 'waiting', 'in flight', 'processed', 'dead') or (max_rows between 1 and 1000) is not true then
    raise exception 'queue "%": cannot search with this state or max_rows', queue using errcode = 'AQ006',
      hint = 'The states are ready, waiting, in flight, processed and dead; max_rows is from 1 to 1000.';
  end if;
  return query
    with lanes as (
      select c.lane, c.name from pgaq_private.consumers_of(q) c where consumer is null or c.name = consumer
    ), met (place, hit, name) as materialized (
      select s.place, s.hit, l.name from lanes l, pgaq_store.search(q, l.lane, f, null) s
      where q.kind <> 'ring' and (f.id is not null or f.state is null or f.state not in ('processed', 'dead'))
      union all
      select s.place, s.hit, l.name from lanes l, pgaq_private.ring_search(q, l.lane, f) s
      where q.kind = 'ring' and coalesce(f.state, 'ready') = 'ready'
      union all
      select s.place, s.hit, l.name from lanes l, pgaq_store.search(q, -l.lane, f, null) s
      where f.id is not null or f.state = 'processed'
      union all
      select s.place, s.hit, ((s.hit).death).consumer from pgaq_private.exception_queues_of(q) e, pgaq_store.search(e, e.lane, f, q.id) s
      where f.id is not null or f.state = 'dead'
      union all  -- the dead that nobody has moved yet
      select p.place, u.i, ((u.i).death).consumer
      from (
        select i from lanes l, pgaq_store.inspect(q, l.lane, pgaq_store.likely_failures(q, l.lane, pgaq_private.all_positions()), '{dead}', null) i
        where f.id is null and f.state = 'dead'
        union all
        select row(s.message, 'dead', s.failures, null, row(q.name, s.consumer, 'max_attempts', s.failures, now(), null))::pgaq_private.inspection
        from pgaq_private.ring_spent(q) s where coalesce((s.message).id = f.id, f.state = 'dead')
      ) u, lateral (select ((u.i).message).*) m, pgaq_private.position(m.priority * q.by_priority::int, m.id) p (place)
      where (p.place > f.after or f.id is not null) and (f.correlation is null or m.correlation like f.correlation)
        and pgaq_private.died_as(f, q.id, (u.i).death, m.id)
        and pgaq_private.mentions(f.needle, m.payload, m.bytes, m.headers, m.correlation, m.key)
    ), cut (place) as (  -- a page ends where the first lane stopped, or is full; one message's deliveries stay together
      select least(
        (select min(place) from met where (hit).state is null),
        (select min(place) from (select place from met where (hit).state is not null order by place offset max_rows - 1 limit 2) full_page
         having count(*) = 2 and f.id is null)))
    select (m.hit).state, m.name, (m.hit).message, coalesce(((m.hit).death).attempts, (m.hit).failures),
      pgaq_private.last_error(coalesce((m.hit).died_in, q.id), coalesce(((m.hit).death).consumer, m.name), ((m.hit).message).id),
      to_jsonb((m.hit).death) - '{lifetime,attempts}'::text[], cut.place
    from cut left join met m on (m.hit).state is not null and (m.place <= cut.place or cut.place is null or f.id is not null)
      and coalesce((m.hit).state = f.state, true)
    where m.place is not null or cut.place is not null
    order by m.place, m.name;
end $$;
comment on function pgaq.search_messages is 'One page of a queue''s messages or dead letters, found within a time limit; pass its next as after to go on';
