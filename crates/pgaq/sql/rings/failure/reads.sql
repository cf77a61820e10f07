-- Attempts belong to the reader, not to each message: only those at the front can be failing.
-- Each read is noted in one of two sequences. If its first message is still unread when the next
-- read comes, it failed.
--
--   tries         A transaction's first read. It takes the blame if the transaction rolls back.
--   later_tries   Its latest read after that, which a rollback to a savepoint can undo by itself.

-- Notes a read of the messages `taken`, given the note on the read before it.
create or replace function pgaq_private.record_ring_read(
  reader pgaq_private.ring_readers, earlier bigint, taken pgaq.message[], singly boolean
) returns bigint language plpgsql as $$
declare
  first constant bigint := (taken[1]).receipt::bigint;
  reach bigint := (taken[cardinality(taken)]).receipt::bigint - first;
  gaps boolean := reach >= cardinality(taken);
  note bigint;
  saved text;  -- an assignment costs a third of a PERFORM
begin
  if singly then  -- the rest of the failed batch stays under suspicion
    reach := coalesce(
      pgaq_private.note_field(earlier, 'reach') - pgaq_private.note_offset(earlier, first), 0);
    gaps := pgaq_private.note_says(earlier, 'gaps');
  end if;
  note := pgaq_private.make_note(first, reach, (taken[1]).attempt, singly, gaps);

  if pgaq_private.has_read_ring(reader.lane) then
    return setval(reader.later_tries, note);
  elsif pgaq_private.counter_value(reader.later_tries) <> 0 then
    perform setval(reader.later_tries, 0);
  end if;
  saved := pgaq_private.save_read_ring(reader.lane);
  return setval(reader.tries, note);
end $$;

-- The sequence whose note counts: a later read matters only as long as the first one stands.
create or replace function pgaq_private.latest_ring_read_counter(reader pgaq_private.ring_readers)
returns regclass language sql as $$
  select case
    when pgaq_private.counter_value(reader.later_tries) = 0 then reader.tries
    when reader.unread
      @> pgaq_private.note_first(pgaq_private.counter_value(reader.tries), reader.unread)
    then reader.tries
    else reader.later_tries
  end
$$;

create or replace function pgaq_private.latest_ring_read(reader pgaq_private.ring_readers)
returns bigint language sql as $$
  select coalesce(pg_sequence_last_value(pgaq_private.latest_ring_read_counter(reader)), 0)
$$;

-- The same for one who has not locked the reader. An attempt that is under way has not failed, and
-- nor has one that committed after the caller's snapshot.
create or replace function pgaq_private.finished_ring_read(reader pgaq_private.ring_readers)
returns bigint language plpgsql as $$
declare
  tries constant bigint := pgaq_private.latest_ring_read(reader);
begin
  if isempty(pgaq_private.note_positions(tries, reader.unread)) then
    return 0;
  elsif reader.lane not in (
      select pgaq_private.keys_locked_by_others(pgaq_private.lock_class('ring_reader')))
    and (pgaq_private.reads_committed() or not pgaq_private.ring_reader_may_have_moved(reader))
  then
    return tries;
  end if;
  -- Take one attempt off. A batch that is not being read singly has had no other.
  return case when pgaq_private.note_says(tries, 'singly') then tries - 1 else 0 end;
end $$;

-- Whether the batch of a noted read is known to have failed.
create or replace function pgaq_private.ring_batch_failed(unread int8multirange, tries bigint)
returns boolean language sql immutable as $$
  select pgaq_private.note_says(tries, 'singly')
    or coalesce(unread @> pgaq_private.note_first(tries, unread), false)
$$;

-- Whether a position lies in a failed batch, past its first message.
create or replace function pgaq_private.ring_is_suspect(
  unread int8multirange, tries bigint, pos bigint
) returns boolean language sql immutable as $$
  select coalesce(pgaq_private.note_offset(tries, pos) > 0, false)
    and pgaq_private.ring_batch_failed(unread, tries)
$$;

-- The failed attempts on an unread position, given the notes on the reader's latest read and on its
-- dead messages.
create or replace function pgaq_private.ring_failures(
  unread int8multirange, tries bigint, dead_run bigint, pos bigint
) returns int language plpgsql immutable as $$
begin
  return greatest(0,
    case
      when pgaq_private.note_offset(tries, pos) = 0 then pgaq_private.note_count(tries)
      -- A write may since have committed into a gap, so the rest of a batch with gaps goes free.
      when pgaq_private.ring_is_suspect(unread, tries, pos)
        and not pgaq_private.note_says(tries, 'gaps')
      then 1
    end,
    case
      when pgaq_private.note_offset(dead_run, pos) is not null
      then pgaq_private.note_count(dead_run)
    end);
end $$;

-- Whether so many failures use up a message's attempts. A note can count no higher than its field.
create or replace function pgaq_private.ring_is_exhausted(q pgaq_private.queues, failures int)
returns boolean language sql immutable as $$
  select failures >= least(q.max_attempts, pgaq_private.note_max('count'))
$$;

-- Gives a reader's messages all their attempts back. No rollback undoes this.
create or replace function pgaq_private.forget_ring_failures(reader pgaq_private.ring_readers)
returns void language plpgsql as $$
begin
  perform setval(reader.tries, 0), setval(reader.later_tries, 0), setval(reader.doomed, 0);
end $$;
