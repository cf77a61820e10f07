-- A route reads in two steps, and neither counts as an attempt. The receipts are positions.
create or replace function pgaq_private.ring_peek(q pgaq_private.queues, c pgaq_private.consumers, batch_size int) returns pgaq.message[]
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader constant pgaq_private.ring_readers := pgaq_private.lock_ring_reader(r, c.lane);
  written constant int8multirange := pgaq_private.span(null, pgaq_private.ring_head(r));
  ahead pgaq.message[];
begin
  if not q.dequeue_enabled or exists (select from pgaq_private.ring_holds where lane = c.lane) then
    return null;
  end if;
  select pgaq_private.ring_fetch(r, c.lane, reader.unread * written, batch_size) into ahead;
  if cardinality(ahead) > 0 then
    return ahead;
  end if;
  perform pgaq_private.move_ring_reader(r, reader, reader.unread - pgaq_private.ring_burnt(r, reader.unread * written, c.lane));
  return null;
end $$;

create or replace function pgaq_private.ring_pass(q pgaq_private.queues, c pgaq_private.consumers, receipts text[]) returns void
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader constant pgaq_private.ring_readers := pgaq_private.lock_ring_reader(r, c.lane);
  passed constant int8multirange := pgaq_private.set_of(receipts::bigint[]);
  place constant int8multirange := reader.unread - passed;
begin
  if not isempty(passed) then
    perform pgaq_private.move_ring_reader(r, reader,
      place - pgaq_private.ring_burnt(r, place * pgaq_private.span(null, upper(passed) - 1), c.lane));
  end if;
end $$;

create or replace function pgaq_private.ring_backlog(q pgaq_private.queues, c pgaq_private.consumers)
returns table (unread bigint, oldest_at timestamptz) language sql as $$
  select b.unread, (b.next).enqueued_at from pgaq_private.ring_of(q) r, pgaq_private.ring_backlogs(r) b where b.lane = c.lane
$$;
