-- Dead messages count as being in their exception queue before anybody has moved them there.

-- The readers whose notes count enough failures for a death. Most have none, and need no look.
create or replace function pgaq_private.ring_readers_with_deaths(q pgaq_private.queues)
returns table (lane int, consumer text) language plpgsql as $$
declare
  r pgaq_private.rings;
begin
  for r in select * from pgaq_private.rings where id = q.id and on_failure <> 'hold' loop
    perform pgaq_private.ring_of(q);
    return query
      select c.lane, c.name
      from pgaq_private.consumers_of(q) c join pgaq_private.ring_readers reader using (lane)
      where pgaq_private.ring_is_exhausted(q, (
        select max(pgaq_private.note_count(pgaq_private.counter_value(counter)))
        from unnest(array[reader.tries, reader.later_tries, reader.doomed]) counter))
      order by c.lane;
  end loop;
end $$;

-- A ring's dead messages that nobody has moved yet: at most `max_rows` for each reader.
create or replace function pgaq_private.ring_dead_messages(
  q pgaq_private.queues, max_rows int default null
) returns table (lane int, consumer text, message pgaq.message, failures int) language sql as $$
  select reader.lane, reader.consumer, m,
    pgaq_private.ring_failures(p.unread, p.tries, p.dead_run, m.receipt::bigint)
  from pgaq_private.ring_readers_with_deaths(q) reader,
    -- The OFFSET keeps the ring from being looked up unless there is such a reader.
    lateral (select pgaq_private.ring_of(q), reader.lane offset 0) ring (r, lane),
    pgaq_private.ring_progress(q, ring.r, ring.lane) p,
    pgaq_private.ring_scan(ring.r, ring.lane, p.dead, max_rows, null) m
$$;

-- Moves them, and says how many they were. It leaves those of a reader that has a read open, and
-- unless `everything` is asked for, all past a bounded number for each reader.
create or replace function pgaq_private.collect_ring_dead(
  q pgaq_private.queues, everything boolean default false
) returns bigint language plpgsql as $$
declare
  candidate record;
  r pgaq_private.rings;
  reader pgaq_private.ring_readers;
  dead int8multirange;
  step record;
  moved bigint := 0;
begin
  for candidate in select * from pgaq_private.ring_readers_with_deaths(q) loop
    -- 1. Look before locking, so that a healthy reader is not kept from reading.
    r := pgaq_private.ring_of(q);
    reader := pgaq_private.ring_reader(r, candidate.lane);
    continue when isempty(pgaq_private.ring_dead_positions(q, r, reader.unread,
      pgaq_private.latest_ring_read(reader), pgaq_private.counter_value(reader.doomed)));
    continue when
      not pg_try_advisory_xact_lock(pgaq_private.lock_class('ring_reader'), candidate.lane);

    -- 2. Look again, and move them.
    reader := pgaq_private.lock_ring_reader(r, candidate.lane);
    perform pgaq_private.require_current_readers(r, array[candidate.lane]);
    dead := pgaq_private.ring_dead_positions(q, r, reader.unread,
      pgaq_private.latest_ring_read(reader), pgaq_private.counter_value(reader.doomed));
    while not isempty(dead) loop
      step := pgaq_private.move_ring_dead(
        q, r, candidate.consumer, reader, dead, pgaq_private.ring_dead_per_call());
      reader := step.moved_reader;
      moved := moved + step.moved;
      dead := dead * reader.unread;
      exit when not everything;
    end loop;
  end loop;
  return moved;
end $$;

-- The rings whose dead go to this exception queue.
create or replace function pgaq_private.rings_feeding(e pgaq_private.queues)
returns setof pgaq_private.queues language sql stable as $$
  -- The OFFSET keeps the planner from asking about every queue before it looks for rings.
  select (ring.q).* from pgaq_private.rings r,
    lateral (select q from pgaq_private.queues q where q.id = r.id offset 0) ring
  where pgaq_private.exception_queue_for(ring.q, null) = e.id
$$;
