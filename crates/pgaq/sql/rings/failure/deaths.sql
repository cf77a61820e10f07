-- A message that has used up its attempts is dead, and belongs in the exception queue.
--
-- The simple way is for the next read to move it there. But that read goes on to the next message
-- and may well roll back too, and its note has by then replaced the one that told of the death. So
-- deaths have a note of their own, the *dead run*, in the reader's sequence `doomed`: every unread
-- message from its first position to its last is dead. Reads pass the run by, and each moves only a
-- few of its messages, so that a read costs the same however many have died.

-- The unread positions that are dead, given the notes on the latest read and on the dead run.
create or replace function pgaq_private.ring_dead_positions(
  q pgaq_private.queues, r pgaq_private.rings, unread int8multirange, tries bigint, dead_run bigint
) returns int8multirange language plpgsql immutable as $$
declare
  first constant bigint := pgaq_private.note_first(tries, unread);
  dead int8multirange := '{}'::int8multirange;
begin
  if r.on_failure = 'hold' then
    return dead;
  end if;
  if pgaq_private.ring_is_exhausted(q, pgaq_private.note_count(dead_run)) then
    dead := pgaq_private.note_positions(dead_run, unread);
  end if;
  if pgaq_private.ring_is_exhausted(q, pgaq_private.note_count(tries)) then
    dead := dead + unread * pgaq_private.span(first, first);
  end if;
  -- With one attempt allowed, the rest of a failed batch has had it too, unless it had gaps.
  if q.max_attempts = 1 and pgaq_private.ring_batch_failed(unread, tries)
    and not pgaq_private.note_says(tries, 'gaps')
  then
    dead := dead + (pgaq_private.note_positions(tries, unread) - pgaq_private.span(first, first));
  end if;
  return dead;
end $$;

-- Makes a locked reader's dead run cover `dead`, so that the next read may be noted. False means
-- that it cannot, and that the caller should move some of the dead and deliver nothing.
create or replace function pgaq_private.record_ring_deaths(
  r pgaq_private.rings, reader pgaq_private.ring_readers, dead int8multirange, tries bigint,
  dead_run bigint
) returns boolean language plpgsql as $$
declare
  place_is_committed constant boolean := pgaq_private.ring_moved_from(r.id) is null;
  run constant int8multirange := pgaq_private.note_positions(dead_run, reader.unread);
  new_deaths constant int8multirange := dead - run;
  failures constant int :=
    pgaq_private.ring_failures(reader.unread, tries, dead_run, lower(new_deaths));
  longer_run constant int8multirange := int8multirange(range_merge(dead));
  between_them int8multirange := longer_run - dead;
begin
  -- 1. A run that has been moved for good is wiped, lest positions come round to its 29 bits again.
  if isempty(new_deaths) then
    if dead_run <> 0 and isempty(run) and place_is_committed then
      perform setval(reader.doomed, 0);
    end if;
    return true;
  end if;

  -- 2. The run can grow over what has been read for good, and over what is abandoned.
  if place_is_committed then
    between_them := between_them * reader.unread;
  end if;
  if pgaq_private.position_count(longer_run) <= pgaq_private.note_max('reach') + 1
    and between_them = pgaq_private.ring_abandoned(r, between_them, reader.lane)
  then
    perform setval(reader.doomed, pgaq_private.dead_run_note(longer_run, failures));
    return true;
  end if;

  -- 3. It is too long, or an open write lies in the way. A consumer that commits after an empty
  --    read will shorten it. The flag 'singly' marks that this was tried, and from where.
  if not pgaq_private.note_says(dead_run, 'singly')
    or pgaq_private.note_first(dead_run, reader.unread) < lower(run)
  then
    perform setval(reader.doomed, pgaq_private.note_with(
      pgaq_private.dead_run_note(run, pgaq_private.note_count(dead_run)), 'singly'));
    return false;
  end if;

  -- 4. Nobody commits. Rather than stop the reader, forget the run: its messages get more attempts.
  perform setval(reader.doomed, pgaq_private.dead_run_note(new_deaths, failures));
  return true;
end $$;

create or replace function pgaq_private.dead_run_note(run int8multirange, failures int)
returns bigint language sql immutable as $$
  select coalesce(pgaq_private.make_note(
    lower(run), upper(run) - 1 - lower(run), failures, singly => false, gaps => false), 0)
$$;

-- The most dead messages that a call moves when that is all it has to do.
create or replace function pgaq_private.ring_dead_per_call()
returns int language sql immutable as $$
  select 1000
$$;

-- A read's share of moving the dead. It may be rolled back, so it moves about as many as it
-- delivers. On a full disk it moves none, and the reader can still drain the ring.
create or replace function pgaq_private.tidy_ring_dead(
  q pgaq_private.queues, r pgaq_private.rings, consumer text, reader pgaq_private.ring_readers,
  dead int8multirange, delivered int
) returns pgaq_private.ring_readers language plpgsql as $$
declare
  -- The run cannot grow over this transaction's own reads, so those keep it short.
  after_own_reads constant int := 16;
begin
  return (pgaq_private.move_ring_dead(q, r, consumer, reader, dead, case
    when delivered = 0 then pgaq_private.ring_dead_per_call()
    when pgaq_private.has_read_ring(reader.lane) then greatest(delivered, after_own_reads)
    else delivered
  end)).moved_reader;
exception when disk_full then
  return reader;
end $$;

-- Moves the first of a locked reader's dead messages to the exception queue.
create or replace function pgaq_private.move_ring_dead(
  q pgaq_private.queues, r pgaq_private.rings, consumer text, reader pgaq_private.ring_readers,
  dead int8multirange, at_most int, out moved_reader pgaq_private.ring_readers, out moved int
) language plpgsql as $$
declare
  tries constant bigint := pgaq_private.latest_ring_read(reader);
  dead_run constant bigint := pgaq_private.counter_value(reader.doomed);
  size constant int := pgaq_private.ring_batch_that_fits(r, reader.lane, dead, at_most);
  messages constant pgaq.message[] := pgaq_private.ring_fetch(r, reader.lane, dead, size);
  m pgaq.message;
  d pgaq_private.delivery;
begin
  -- Once its first message has gone, only the flag can tell that a batch failed.
  if pgaq_private.ring_batch_failed(reader.unread, tries)
    and not pgaq_private.note_says(tries, 'singly')
  then
    perform setval(
      pgaq_private.latest_ring_read_counter(reader), pgaq_private.note_with(tries, 'singly'));
  end if;

  foreach m in array messages loop
    select m.id, m.id, 0, m.enqueued_at, m.payload, m.bytes, m.headers, m.correlation,
      m.original_id, m.original_queue
    into d.id, d.pos, d.priority, d.enqueued_at, d.payload, d.bytes, d.headers, d.correlation,
      d.original_id, d.original_queue;
    perform pgaq_private.store_dead_letter(q, consumer, d,
      pgaq_private.ring_failures(reader.unread, tries, dead_run, m.receipt::bigint),
      'max_attempts');
  end loop;

  -- A dead position without a message is an abandoned one that the run has grown over.
  moved := cardinality(messages);
  moved_reader := pgaq_private.move_ring_reader(r, reader,
    reader.unread - dead * pgaq_private.span(null, (messages[size]).receipt::bigint));
end $$;
