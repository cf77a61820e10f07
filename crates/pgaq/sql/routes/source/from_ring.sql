-- A ring as the source of a route.

create or replace function pgaq_private.ring_batch_size(q pgaq_private.queues, wanted int, max_bytes int) returns int
language plpgsql stable as $$
begin
  return greatest(1, least(wanted, 1000, max_bytes / (select max_message_bytes from pgaq_private.rings where id = q.id)));
end $$;

-- Those of these messages that the route has not passed. They were first once, but late commits may lie before them now.
-- It looks even while the ring is stopped or the reader held, or recovery would take that for a restore.
create or replace function pgaq_private.ring_find(q pgaq_private.queues, c pgaq_private.consumers, ids bigint[]) returns pgaq.message[]
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  unread constant int8multirange := (pgaq_private.lock_ring_reader(r, c.lane)).unread * pgaq_private.span(null, pgaq_private.ring_head(r));
  size int := greatest(1, cardinality(ids));
  peeked pgaq.message[];
  wanted pgaq.message[];
begin
  loop
    select pgaq_private.ring_fetch(r, c.lane, unread, size) into peeked;
    wanted := array(select m from unnest(peeked) m where m.id in (select unnest(ids)));
    exit when cardinality(wanted) = cardinality(ids) or coalesce(cardinality(peeked), 0) < size or size >= 100000;
    size := size * 2;
  end loop;
  return wanted;
end $$;

create or replace function pgaq_private.clear_ring(q pgaq_private.queues, c pgaq_private.consumers, ids bigint[], rejected bigint[]) returns void
language plpgsql as $$
declare
  messages constant pgaq.message[] := pgaq_private.ring_find(q, c, ids);
begin
  if cardinality(messages) <> cardinality(ids) then
    raise exception 'ring "%": messages left route "%" while it was sending them', q.name, c.name using errcode = 'serialization_failure';
  end if;
  perform pgaq_private.store_dead_letter(q, c.name, jsonb_populate_record(null::pgaq_private.delivery,
      to_jsonb(m) || jsonb_build_object('pos', pgaq_private.position(m.priority, m.id))), 1, 'rejected')
  from unnest(messages) m where m.id = any(rejected);
  perform pgaq_private.ring_pass(q, c, array(select m.receipt from unnest(messages) m));
end $$;
