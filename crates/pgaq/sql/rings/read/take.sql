create or replace function pgaq_private.ring_take(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, mode text, id bigint, correlation text
) returns pgaq.message[] language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader pgaq_private.ring_readers;
  seen bigint;
  head bigint;
  taken pgaq.message[];
  m pgaq.message;
  reached bigint;
  place int8multirange;
  failures int;
  tries bigint;
  singly boolean;
begin
  if mode <> 'remove' or id is not null or correlation is not null then
    perform pgaq_private.refuse_on_ring(q.name, case mode when 'lease' then 'leases' when 'hold' then 'hold' when 'lock' then 'lock_messages'
      else 'dequeue by id or correlation' end);
  elsif exists (select from pgaq_private.ring_holds where lane = c.lane) then
    raise exception 'ring "%": reader "%" is held', q.name, c.name using errcode = 'AQ004', hint = 'Release it with pgaq.release_ring.';
  end if;
  reader := pgaq_private.ring_reader(r, c.lane);
  loop
    head := pgaq_private.ring_head(r);
    taken := pgaq_private.ring_fetch(r, c.lane, reader.unread * pgaq_private.span(null, head), batch_size);
    reached := case when cardinality(taken) < batch_size then head else (taken[batch_size]).receipt::bigint end;
    place := pgaq_private.ring_place_after(r, reader, taken, reached);
    -- Locked only now, so that a read that finds nothing keeps nobody out.
    if place = reader.unread or not pg_try_advisory_xact_lock(pgaq_private.lock_class('ring_reader'), c.lane) then
      return null;
    end if;
    seen := reader.version;
    reader := pgaq_private.ring_reader(r, c.lane);
    continue when reader.version <> seen;

    m := taken[1];
    failures := pgaq_private.ring_failures(reader, m.receipt::bigint);
    exit when not pgaq_private.ring_is_spent(q, failures);
    if r.on_failure = 'hold' then
      raise exception 'ring "%": the reader is held at position %, which failed % times', q.name, m.receipt, failures
        using errcode = 'AQ004', hint = 'Try it again with pgaq.release_ring, or pass it with pgaq.skip_ring.';
    end if;
    reader := pgaq_private.ring_bury(q, r, c.name, reader, m, failures);
  end loop;

  tries := pg_sequence_last_value(reader.tries);
  singly := failures > 0 or pgaq_private.ring_is_suspect(tries, m.receipt::bigint);
  if singly then  -- a failed batch is read again singly, to find the message at fault
    m.attempt := failures + 1;
    taken := array[m];
    place := reader.unread - pgaq_private.span(m.receipt::bigint, m.receipt::bigint);
  end if;
  reader := pgaq_private.move_ring_reader(r, reader, place);
  if cardinality(taken) = 0 then
    return null;
  end if;
  perform pgaq_private.ring_stake(reader, tries, taken, singly);
  return taken;
end $$;

create or replace function pgaq_private.refuse_on_ring(ring text, feature text) returns void
language plpgsql as $$
begin
  raise exception 'ring "%" does not support %', ring, feature
    using errcode = 'AQ016', hint = 'A ring gives every reader every message, in order, through pgaq.dequeue. For more, use a queue.';
end $$;
