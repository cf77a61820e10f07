-- A ring as the source of a route.

-- How many messages to read for a parcel. Their sizes are not known before they are read, so each
-- is taken to be as large as the ring allows.
create or replace function pgaq_private.ring_batch_size(
  q pgaq_private.queues, wanted int, max_bytes int
) returns int language plpgsql stable as $$
declare
  max_messages constant int := 1000;  -- clearing the parcel reads them all a second time
  largest constant int := (select max_message_bytes from pgaq_private.rings where id = q.id);
begin
  return greatest(1, least(wanted, max_messages, max_bytes / largest));
end $$;

-- Those of these messages that the route has not passed. It looks even while the ring is stopped or
-- the reader held, or recovery would take that for a restore.
--
-- A ring cannot look a message up by its id. These were once the first unread, but late commits may
-- lie before them by now, so it reads twice as far each time until it has them all.
create or replace function pgaq_private.ring_find(
  q pgaq_private.queues, c pgaq_private.consumers, ids bigint[]
) returns pgaq.message[] language plpgsql as $$
declare
  farthest constant int := 100000;  -- bounds the memory of a search for messages that are gone
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader constant pgaq_private.ring_readers := pgaq_private.lock_ring_reader(r, c.lane);
  unread constant int8multirange :=
    reader.unread * pgaq_private.span(null, pgaq_private.ring_head(r));
  size int := greatest(1, cardinality(ids));
  ahead pgaq.message[];
  wanted pgaq.message[];
begin
  loop
    select pgaq_private.ring_fetch(r, c.lane, unread, size) into ahead;
    wanted := array(select m from unnest(ahead) m where m.id in (select unnest(ids)));
    exit when cardinality(wanted) = cardinality(ids)
      or coalesce(cardinality(ahead), 0) < size
      or size >= farthest;
    size := size * 2;
  end loop;
  return wanted;
end $$;

-- What pgaq_store.with_stamps does for a queue.
create or replace function pgaq_private.ring_with_stamps(
  q pgaq_private.queues, c pgaq_private.consumers, ids bigint[], stamps timestamptz[]
) returns bigint[] language sql as $$
  select array(
    select m.id
    from unnest(pgaq_private.ring_find(q, c, ids)) m
      join unnest(ids, stamps) sent (id, at) on (sent.id, sent.at) = (m.id, m.enqueued_at))
$$;

-- Moves the route past these messages, and makes a dead letter of each that was rejected.
create or replace function pgaq_private.clear_ring(
  q pgaq_private.queues, c pgaq_private.consumers, ids bigint[], rejected bigint[]
) returns void language plpgsql as $$
declare
  messages constant pgaq.message[] := pgaq_private.ring_find(q, c, ids);
  dead pgaq.message;
  d pgaq_private.delivery;
begin
  if cardinality(messages) <> cardinality(ids) then
    raise exception 'ring "%": messages left route "%" while it was sending them', q.name, c.name
      using errcode = 'serialization_failure';
  end if;
  for dead in select * from unnest(messages) m where m.id = any(rejected) loop
    -- A delivery has a message's fields under the same names.
    d := jsonb_populate_record(null::pgaq_private.delivery, to_jsonb(dead));
    d.pos := pgaq_private.position(dead.priority, dead.id);
    perform pgaq_private.store_dead_letter(q, c.name, d, 1, 'rejected');
  end loop;
  perform pgaq_private.ring_pass(q, c, array(select m.receipt from unnest(messages) m));
end $$;
