-- A dequeue from a ring: gives the reader its next messages, and moves it past them. Null if there
-- are none, or if another transaction has a read open under the same name.
create or replace function pgaq_private.ring_take(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, mode text, id bigint,
  correlation text
) returns pgaq.message[] language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader pgaq_private.ring_readers;
  version_seen bigint;
  head bigint;
  dead int8multirange := '{}'::int8multirange;  -- unread, and not to be delivered
  wanted int8multirange;
  size int;
  taken pgaq.message[];
  first bigint;  -- the position of taken[1]
  place int8multirange;
  tries bigint;
  dead_run bigint;
  attempt int := 1;
  singly boolean := false;
begin
  -- 1. Refuse what a ring cannot do, and a reader that an operator holds.
  if mode <> 'remove' or id is not null or correlation is not null then
    perform pgaq_private.refuse_on_ring(q.name, case mode
      when 'lease' then 'leases'
      when 'hold' then 'hold'
      when 'lock' then 'lock_messages'
      else 'dequeue by id or correlation' end);
  elsif exists (select from pgaq_private.ring_holds where lane = c.lane) then
    raise exception 'ring "%": reader "%" is held', q.name, c.name
      using errcode = 'AQ004', hint = 'Release it with pgaq.release_ring.';
  end if;

  reader := pgaq_private.ring_reader(r, c.lane);
  loop
    -- 2. Fetch the batch, and work out the place after it.
    head := pgaq_private.ring_head(r);
    wanted := reader.unread * pgaq_private.span(null, head) - dead;
    size := pgaq_private.ring_batch_that_fits(r, c.lane, wanted, batch_size);
    taken := pgaq_private.ring_fetch(r, c.lane, wanted, size);
    first := (taken[1]).receipt::bigint;
    place := pgaq_private.ring_place_after(
      r, reader, taken, wanted * pgaq_private.span(null, (taken[size]).receipt::bigint));
    exit when not isempty(dead);  -- steps 3 and 4 are done

    -- 3. Lock the reader only now, so that a read that finds nothing keeps nobody out.
    if place = reader.unread then
      -- A head that was never set, or that the reader is past, may have been left out of a copy.
      if not reader.unread @> (head + 1) or pg_sequence_last_value(r.allowance) is null then
        perform pgaq_private.require_head_not_behind(r);
      end if;
      return null;
    elsif not pg_try_advisory_xact_lock(pgaq_private.lock_class('ring_reader'), c.lane) then
      return null;
    end if;
    version_seen := reader.version;
    reader := pgaq_private.ring_reader(r, c.lane);
    continue when reader.version <> version_seen;

    -- 4. If some messages have used up their attempts, fetch again without them.
    tries := pgaq_private.latest_ring_read(reader);
    dead_run := pgaq_private.counter_value(reader.doomed);
    exit when dead_run = 0
      and not pgaq_private.ring_is_exhausted(q, pgaq_private.note_count(tries));
    dead := pgaq_private.ring_dead_positions(q, r, reader.unread, tries, dead_run);
    if not pgaq_private.record_ring_deaths(r, reader, dead, tries, dead_run) then
      perform pgaq_private.tidy_ring_dead(q, r, c.name, reader, dead, delivered => 0);
      return null;
    end if;
    exit when isempty(dead);
  end loop;

  -- 5. A failed batch is read again one message at a time, to find the one at fault.
  if dead_run <> 0 or pgaq_private.note_offset(tries, first) is not null then
    attempt := 1 + pgaq_private.ring_failures(reader.unread, tries, dead_run, first);
    if pgaq_private.ring_is_exhausted(q, attempt - 1) then  -- on_failure is 'hold'
      raise exception 'ring "%": the reader is held at position %, where attempt % was the last',
        q.name, first, attempt - 1 using errcode = 'AQ004',
        hint = 'Try it again with pgaq.release_ring, or pass it with pgaq.skip_ring.';
    end if;
    singly := attempt > 1 or pgaq_private.ring_is_suspect(reader.unread, tries, first);
    if singly then
      taken := array[pgaq_private.with_attempt(taken[1], attempt)];
      place := reader.unread - pgaq_private.span(first, first);
    end if;
  end if;

  -- 6. Move on. The attempt is recorded last, so that a call that fails charges nothing.
  if not isempty(dead) then
    reader := pgaq_private.tidy_ring_dead(q, r, c.name, reader, dead, cardinality(taken));
    place := place * reader.unread;
  end if;
  reader := pgaq_private.move_ring_reader(r, reader, place);
  if first is null then
    return null;
  end if;
  tries := pgaq_private.record_ring_read(reader, tries, taken, singly);
  return taken;
end $$;

create or replace function pgaq_private.with_attempt(m pgaq.message, attempt int)
returns pgaq.message language plpgsql immutable as $$
begin
  m.attempt := attempt;
  return m;
end $$;
