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
  time_limit interval default '100 ms',
  anywhere boolean default false,
  error_group text default null,
  original_id bigint default null
) returns table (
  delivery_state text, recipient text, message pgaq.message, attempts int, last_error text,
  death jsonb, next numeric, passed bigint
) language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
declare
  largest_page constant int := 1000;
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  in_ring constant boolean := pgaq_private.is_ring(q);
  f constant pgaq_private.search := row(
    id, state, lower(containing), correlation, consumer, reason, error_like,
    coalesce(after, lower(pgaq_private.all_positions())), max_rows, clock_timestamp() + time_limit,
    pgaq_private.spellings_of(containing), anywhere, error_group, original_id);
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
    with met (place, hit, looked_at, name) as materialized (
      select * from pgaq_private.search_queue(q, consumer, f) where not in_ring
      union all
      select * from pgaq_private.search_ring(q, consumer, f) where in_ring
      union all
      select s.*, ((s.hit).death).consumer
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
      page_end.place,
      (select coalesce(min(looked_at) * count(*), 0) from met where (hit).state is null)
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
| `anywhere` | that text in the last error too, and as an id, with or without `#` |
| `correlation` | correlations that match this LIKE pattern |
| `reason`, `error_like` | dead letters, by reason and by a LIKE pattern for the last error |
| `error_group` | dead letters of one of the `dead_letter_groups` |
| `original_id` | copies that a route or `rerun` has made of the message with this id |
| `id` | that message, in any state |

Returns a row for each consumer of each message, in dequeue order. A page ends after `max_rows`
rows (1 to 1000), though never in the middle of a message, or when `time_limit` is up. While `next`
is not null, pass it as `after` to go on; a row may hold nothing but `next`. `passed` then says
roughly how many deliveries this call has got past.

Needs the `dequeue` or the `manage` right. An unknown `state` raises `AQ006`.
$doc$;
