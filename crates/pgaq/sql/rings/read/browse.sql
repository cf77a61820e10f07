create or replace function pgaq_private.ring_browse(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, id bigint, correlation text, after bigint, to_take boolean
) returns pgaq.message[] language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  head constant bigint := pgaq_private.ring_head(r);
  unread int8multirange;
  start bigint;
begin
  if to_take then
    perform pgaq_private.refuse_on_ring(q.name, 'dequeue with a condition');
  end if;
  select e.unread * pgaq_private.span(null, head) into unread from pgaq_private.ring_reader(r, c.lane) e;
  unread := unread - pgaq_private.set_of(array(select (s.message).receipt::bigint from pgaq_private.ring_spent(q) s where s.lane = c.lane));
  if after is not null then
    -- If that message has been read meanwhile, so has all that came before it.
    select ((pgaq_private.ring_fetch(r, c.lane, unread, 1, id => after))[1]).receipt::bigint + 1 into start;
  end if;
  return (select pgaq_private.ring_fetch(r, c.lane, unread * pgaq_private.span(start, null), batch_size, id => id, correlation => correlation));
end $$;

create or replace function pgaq_private.ring_messages(q pgaq_private.queues, max_rows int, only_id bigint default null)
returns table (consumer text, address text, addressee text, message pgaq.message, state text) language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  written constant int8multirange := pgaq_private.span(null, pgaq_private.ring_head(r));
begin
  return query
    with spent as materialized (select s.lane, (s.message).id from pgaq_private.ring_spent(q) s)
    select c.name, c.address, c.addressee, m, 'ready'
    from pgaq_private.consumers_of(q) c, pgaq_private.ring_reader(r, c.lane) reader,
      unnest(pgaq_private.ring_fetch(r, c.lane, reader.unread * written, coalesce(max_rows, 2147483647), id => only_id)) m
    where (c.lane, m.id) not in (table spent);
end $$;
