-- A route reads in two steps, and neither counts as an attempt. The receipts are positions.

-- The next messages to send, or null. The reader stays locked, and where it is.
create or replace function pgaq_private.ring_peek(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, max_bytes int
) returns pgaq.message[] language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader constant pgaq_private.ring_readers := pgaq_private.lock_ring_reader(r, c.lane);
  wanted constant int8multirange :=
    reader.unread * pgaq_private.span(null, pgaq_private.ring_head(r));
  ahead pgaq.message[];
begin
  if not q.dequeue_enabled or exists (select from pgaq_private.ring_holds where lane = c.lane) then
    return null;
  end if;
  batch_size := pgaq_private.ring_batch_that_fits(r, c.lane, wanted, batch_size,
    max_bytes => max_bytes);
  select pgaq_private.ring_fetch(r, c.lane, wanted, batch_size) into ahead;
  if cardinality(ahead) > 0 then
    return ahead;
  end if;
  -- With nothing to send, ring_pass will not be called to pass what is abandoned.
  perform pgaq_private.move_ring_reader(
    r, reader, reader.unread - pgaq_private.ring_abandoned(r, wanted, c.lane));
  return null;
end $$;

-- Moves the reader past the positions that were sent, and past what is abandoned before them.
create or replace function pgaq_private.ring_pass(
  q pgaq_private.queues, c pgaq_private.consumers, sent int8multirange
) returns void language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader constant pgaq_private.ring_readers := pgaq_private.lock_ring_reader(r, c.lane);
  place constant int8multirange := reader.unread - sent;
  gaps constant int8multirange := place * pgaq_private.span(null, upper(sent) - 1);
begin
  if not isempty(sent) then
    perform pgaq_private.move_ring_reader(
      r, reader, place - pgaq_private.ring_abandoned(r, gaps, c.lane));
  end if;
end $$;

-- How much a route has yet to send, and when the first of that was written.
create or replace function pgaq_private.ring_backlog(
  q pgaq_private.queues, c pgaq_private.consumers
) returns table (unread bigint, oldest_at timestamptz) language sql as $$
  select b.unread, (b.next).enqueued_at
  from pgaq_private.ring_of(q) r, pgaq_private.ring_backlogs(r) b
  where b.lane = c.lane
$$;
