-- Moves a locked reader's next message to the exception queue.
create or replace function pgaq_private.ring_bury(
  q pgaq_private.queues, r pgaq_private.rings, consumer text, reader pgaq_private.ring_readers, m pgaq.message, failures int
) returns pgaq_private.ring_readers language plpgsql as $$
declare
  pos constant bigint := m.receipt::bigint;
  doomed constant bigint := pg_sequence_last_value(reader.doomed);
  run constant bigint := coalesce(pgaq_private.ring_offset(doomed, pos - 1) + 1, 0);
  tries constant bigint := pg_sequence_last_value(reader.tries);
  d pgaq_private.delivery;
begin
  if pgaq_private.ring_offset(doomed, pos) is null then
    perform setval(reader.doomed, pgaq_private.ring_note(pos - run, run, failures, singly => false, gaps => false));
  end if;
  if pgaq_private.ring_offset(tries, pos) = 0 and pgaq_private.ring_note_count(tries) = 1 and pgaq_private.ring_note_reach(tries) > 0 then
    -- With one attempt allowed, the rest of the batch has had it too, unless it had gaps.
    perform setval(reader.tries,
      pgaq_private.ring_note(pos, pgaq_private.ring_note_reach(tries), 2, singly => true, gaps => pgaq_private.ring_note_gaps(tries)));
  end if;
  select m.id, m.id, 0, m.enqueued_at, m.payload, m.bytes, m.headers, m.correlation, m.original_id, m.original_queue
  into d.id, d.pos, d.priority, d.enqueued_at, d.payload, d.bytes, d.headers, d.correlation, d.original_id, d.original_queue;
  perform pgaq_private.store_dead_letter(q, consumer, d, failures, 'max_attempts');
  return pgaq_private.move_ring_reader(r, reader, reader.unread - pgaq_private.span(pos, pos));
end $$;

-- The messages that have used up their attempts and that nobody has moved yet.
create or replace function pgaq_private.ring_spent(q pgaq_private.queues)
returns table (lane int, consumer text, message pgaq.message, failures int) language plpgsql as $$
declare
  r pgaq_private.rings;
  reader pgaq_private.ring_readers;
begin
  if q.kind <> 'ring' then
    return;
  end if;
  r := pgaq_private.ring_of(q);
  for lane, consumer in
    select c.lane, c.name from pgaq_private.consumers_of(q) c join pgaq_private.ring_readers e using (lane)
    where r.on_failure <> 'hold'
      and pgaq_private.ring_is_spent(q, greatest(
        pgaq_private.ring_note_count(pg_sequence_last_value(e.tries)), pgaq_private.ring_note_count(pg_sequence_last_value(e.doomed))))
  loop
    select * into reader from pgaq_private.ring_reader(r, lane);
    loop
      message := (pgaq_private.ring_fetch(r, lane, reader.unread * pgaq_private.span(null, pgaq_private.ring_head(r)), 1))[1];
      failures := pgaq_private.ring_failures(reader, message.receipt::bigint);
      exit when not pgaq_private.ring_is_spent(q, failures) or pgaq_private.ring_reader_is_busy(lane);
      return next;
      reader.unread := reader.unread * pgaq_private.span(message.receipt::bigint + 1, null);
    end loop;
  end loop;
end $$;

-- Moves them, and says how many they were.
create or replace function pgaq_private.ring_settle(q pgaq_private.queues) returns bigint
language plpgsql as $$
declare
  dead record;
  r pgaq_private.rings;
  reader pgaq_private.ring_readers;
  moved bigint := 0;
begin
  for dead in select * from pgaq_private.ring_spent(q) where pgaq_private.reads_committed() loop
    continue when not pg_try_advisory_xact_lock(pgaq_private.lock_class('ring_reader'), dead.lane);
    r := pgaq_private.ring_of(q);
    reader := pgaq_private.lock_ring_reader(r, dead.lane);
    continue when not reader.unread @> (dead.message).receipt::bigint
      or not pgaq_private.ring_is_spent(q, pgaq_private.ring_failures(reader, (dead.message).receipt::bigint));
    perform pgaq_private.ring_bury(q, r, dead.consumer, reader, dead.message, dead.failures);
    moved := moved + 1;
  end loop;
  return moved;
end $$;

create or replace function pgaq_private.rings_feeding(e pgaq_private.queues) returns setof pgaq_private.queues
language sql stable as $$
  select * from pgaq_private.queues g where g.kind = 'ring' and pgaq_private.exception_queue_for(g, null) = e.id
$$;

-- Dead letters come back at the write position, each for the reader that it died with.
create or replace function pgaq_private.ring_redrive(q pgaq_private.queues, raised pgaq_private.delivery[]) returns void
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_write(q);
  positions constant bigint[] := pgaq_private.ring_claim(r, cardinality(raised), null);
begin
  delete from pgaq_private.failures f using unnest(raised) d
  where f.message_id = d.id and f.queue_id = q.id and f.consumer is not distinct from (d.death).consumer;
  execute format('insert into %s select * from unnest($1)', pgaq_private.ring_table(r.id, 'spill')) using array(
    select row(positions[d.ordinality], d.id, d.enqueued_at, d.payload, d.bytes, d.headers, d.correlation, d.original_id, d.original_queue,
      (pgaq_private.consumer_named(q, (d.death).consumer, routes_too => true)).lane)::pgaq_private.ring_entry
    from unnest(raised) with ordinality d);
end $$;
