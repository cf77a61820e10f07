-- A ring as the source of a route.

-- Those of these messages that the route has not passed. It looks even while the ring is stopped or
-- the reader held, or recovery would take that for a restore.
--
-- A ring cannot look a message up by its id. These were once the first unread, but late commits may
-- lie before them by now, so it reads on until it has them all. They come in order of position.
create or replace function pgaq_private.ring_find(
  q pgaq_private.queues, c pgaq_private.consumers, ids bigint[]
) returns pgaq.message[] language plpgsql as $$
declare
  most_others constant int := 100000;  -- ends a search for messages that are gone
  page_size constant int := 5000;
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader constant pgaq_private.ring_readers := pgaq_private.lock_ring_reader(r, c.lane);
  rest int8multirange := reader.unread * pgaq_private.span(null, pgaq_private.ring_head(r));
  size int;
  page pgaq.message[];
  looked_at int := 0;
  wanted pgaq.message[] := '{}'::pgaq.message[];
begin
  while cardinality(wanted) < cardinality(ids) and looked_at < cardinality(wanted) + most_others
  loop
    -- A page is as large as what is missing, or as what has been passed over in vain.
    size := pgaq_private.ring_batch_that_fits(r, c.lane, rest, least(page_size,
      greatest(cardinality(ids) - cardinality(wanted), looked_at - cardinality(wanted))));
    select pgaq_private.ring_fetch(r, c.lane, rest, size) into page;
    wanted := wanted || array(
      select m from unnest(page) m where m.id in (select unnest(ids)) order by m.receipt::bigint);
    exit when cardinality(page) < size;
    looked_at := looked_at + size;
    rest := rest * pgaq_private.span((page[size]).receipt::bigint + 1, null);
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
-- With their `places`, and no rejection, they need not be found.
create or replace function pgaq_private.clear_ring(
  q pgaq_private.queues, c pgaq_private.consumers, ids bigint[], rejected bigint[], places tid[]
) returns void language plpgsql as $$
declare
  messages pgaq.message[];
  dead pgaq.message;
  d pgaq_private.delivery;
begin
  if places is not null and rejected = '{}' then
    perform pgaq_private.ring_pass(q, c, pgaq_private.tids_as_positions(places));
    return;
  end if;

  messages := pgaq_private.ring_find(q, c, ids);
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
  perform pgaq_private.ring_pass(q, c, pgaq_private.positions_of_messages(messages));
end $$;
