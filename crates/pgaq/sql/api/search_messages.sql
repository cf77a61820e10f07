-- Each lane is searched by itself, in dequeue order, until it has filled a page or the time is up.
-- A lane that stops early says how far it came, in a row that has a place and no hit. The page
-- ends at the first such place, since what lies beyond it is not known for every lane.
create or replace function pgaq.search_messages(
  queue text,
  state text default null,
  consumer text default null,
  containing text default null,
  correlation text default null,
  reason text default null,
  error_like text default null,
  id bigint default null,
  after numeric default null,
  max_rows int default 50,
  time_limit interval default '100 ms'
) returns table (
  delivery_state text, recipient text, message pgaq.message, attempts int, last_error text,
  death jsonb, next numeric
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  largest_page constant int := 1000;
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  in_ring constant boolean := pgaq_private.is_ring(q);
  f constant pgaq_private.search := row(
    id, state, lower(containing), correlation, consumer, reason, error_like,
    coalesce(after, lower(pgaq_private.all_positions())), max_rows, clock_timestamp() + time_limit);
begin
  if state not in ('ready', 'waiting', 'in flight', 'processed', 'dead')
    or (max_rows between 1 and largest_page) is not true
  then
    raise exception 'queue "%": cannot search with this state or max_rows', queue
      using errcode = 'AQ006', hint = format(
        'The states are ready, waiting, in flight, processed and dead; max_rows is from 1 to %s.',
        largest_page);
  end if;

  return query
    with met (place, hit, name) as materialized (
      select * from pgaq_private.search_queue(q, consumer, f) where not in_ring
      union all
      select * from pgaq_private.search_ring(q, consumer, f) where in_ring
      union all
      select s.place, s.hit, ((s.hit).death).consumer
      from pgaq_private.exception_queues_of(q) e, pgaq_store.search(e, e.lane, f, q.id) s
      where f.id is not null or f.state = 'dead'
    ), hits as (
      select * from met where (hit).state is not null
    ), last_and_one_more as (
      select place from hits order by place offset max_rows - 1 limit 2
    ), page_end (place) as (
      -- It is a place and not a count, so that one message's deliveries stay together.
      select least(
        (select min(place) from met where (hit).state is null),
        (select min(place) from last_and_one_more having count(*) = 2 and f.id is null))
    ), page as (
      select h.place, h.name, (h.hit).* from hits h, page_end
      where (h.place <= page_end.place or page_end.place is null or f.id is not null)
        and (f.state is null or (h.hit).state = f.state)
    )
    select p.state, p.name, pgaq_gate.legible(p.message), coalesce((p.death).attempts, p.failures),
      pgaq_private.last_error(
        coalesce(p.died_in, q.id), coalesce((p.death).consumer, p.name), (p.message).id),
      to_jsonb(p.death) - '{lifetime,attempts}'::text[],
      page_end.place
    -- An empty page that is not the last still has one row, to carry `next`.
    from page_end left join page p on true
    where p.place is not null or page_end.place is not null
    order by p.place, p.name;
end $$;

comment on function pgaq.search_messages is $doc$
Finds one page of a queue's messages or dead letters, within a time limit.

Each filter that is given narrows the search.

| Parameter | Finds |
|---|---|
| `state` | `ready`, `waiting`, `in flight`, `processed` or `dead`; by default the first three |
| `consumer` | that subscriber's messages |
| `containing` | this text in the payload, headers, correlation or key, in any case |
| `correlation` | correlations that match this LIKE pattern |
| `reason`, `error_like` | dead letters, by reason and by a LIKE pattern for the last error |
| `id` | that message, in any state |

Returns a row for each consumer of each message, in dequeue order. A page ends after `max_rows`
rows (1 to 1000), though never in the middle of a message, or when `time_limit` is up. While `next`
is not null, pass it as `after` to go on; a row may hold nothing but `next`.

Needs the `dequeue` or the `manage` right. An unknown `state` raises `AQ006`.
$doc$;

-- What a search finds in a queue's own lanes.
create or replace function pgaq_private.search_queue(
  q pgaq_private.queues, consumer text, f pgaq_private.search
) returns table (place numeric, hit pgaq_private.inspection, name text) language plpgsql as $$
declare
  c record;
begin
  for c in
    select * from pgaq_private.consumers_of(q) s where consumer is null or s.name = consumer
  loop
    -- A search by id reads the lane in any case, and meets a dead message on the way.
    if f.id is not null or f.state is null or f.state not in ('processed', 'dead') then
      return query select s.place, s.hit, c.name from pgaq_store.search(q, c.lane, f, null) s;
    elsif f.state = 'dead' then
      return query
        select s.place, s.hit, c.name from pgaq_private.search_unmoved_dead(q, c.lane, f) s;
    end if;
    if f.id is not null or f.state = 'processed' then
      return query select s.place, s.hit, c.name from pgaq_store.search(q, -c.lane, f, null) s;
    end if;
  end loop;
end $$;

-- What a search finds among the dead that still lie in a lane.
create or replace function pgaq_private.search_unmoved_dead(
  q pgaq_private.queues, lane int, f pgaq_private.search
) returns table (place numeric, hit pgaq_private.inspection) language plpgsql as $$
declare
  -- Each is built as a whole message, so no more than the largest page are looked at in one go.
  max_dead constant int := 1000;
  dead constant numeric[] := pgaq_store.next_unmoved_dead(q, lane, f.after, max_dead);
  positions constant nummultirange :=
    (select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from unnest(dead) pos);
  hits int := 0;
begin
  for hit in
    select i.* from pgaq_store.inspect(q, lane, positions, '{dead}', max_dead) i
    order by pgaq_private.place_of(q, i.message)
  loop
    place := pgaq_private.place_if_found(q, hit, f);
    continue when place is null;
    return next;
    hits := hits + 1;
    if hits > f.max_rows then
      return query select place, null::pgaq_private.inspection;
      return;
    end if;
  end loop;
  if cardinality(dead) = max_dead then
    return query select pgaq_private.without_turn(dead[max_dead]), null::pgaq_private.inspection;
  end if;
end $$;

-- What a search finds in a ring: what its readers have not read, and the dead among that.
create or replace function pgaq_private.search_ring(
  q pgaq_private.queues, consumer text, f pgaq_private.search
) returns table (place numeric, hit pgaq_private.inspection, name text) language plpgsql as $$
begin
  if f.state is null or f.state = 'ready' then
    return query
      select s.place, s.hit, c.name
      from pgaq_private.consumers_of(q) c, pgaq_private.ring_search(q, c.lane, f) s
      where consumer is null or c.name = consumer;
  end if;
  if f.id is not null or f.state = 'dead' then
    return query
      select dead.place, i, (i.death).consumer
      from pgaq_private.dead_in_ring(q) i, pgaq_private.place_if_found(q, i, f) dead (place)
      where dead.place is not null;
  end if;
end $$;

-- The place that a dead message will have among q's dead letters once it has been moved, or null
-- if the search does not ask for it.
create or replace function pgaq_private.place_if_found(
  q pgaq_private.queues, dead pgaq_private.inspection, f pgaq_private.search
) returns numeric language sql stable as $$
  select place
  from (select (dead.message).*) m, pgaq_private.place_of(q, dead.message) place
  where case when f.id is null then place > f.after else m.id = f.id end
    and (f.correlation is null or m.correlation like f.correlation)
    and pgaq_private.died_as(q.id, m.id, dead.death, f.dead_consumer, f.reason, f.error_like)
    and pgaq_private.mentions(f.needle, m.payload, m.bytes, m.headers, m.correlation, m.key)
$$;

create or replace function pgaq_private.place_of(q pgaq_private.queues, m pgaq.message)
returns numeric language sql immutable as $$
  select pgaq_private.position(m.priority * q.by_priority::int, m.id)
$$;
