-- The first messages for a reader among a bounded set of positions, each with its position as its
-- receipt. Being stable, it reads all segments under one snapshot, and so never sees a writer's
-- later message without the earlier.
create or replace function pgaq_private.ring_fetch(
  r pgaq_private.rings, lane int, positions int8multirange, batch_size int,
  id bigint default null, correlation text default null
) returns pgaq.message[] language plpgsql stable as $$
declare
  piece int8multirange;
  segment int;
  fetched pgaq.message[] := '{}'::pgaq.message[];
begin
  while cardinality(fetched) < batch_size and not isempty(positions) loop
    piece := pgaq_private.ring_first_piece(r.segment_size, positions);
    segment := pgaq_private.ring_segment_to_read(
      r.id, pgaq_private.ring_segment(r.segment_size, lower(piece)));
    if cardinality(fetched) = 0 then  -- saves a copy
      fetched := pgaq_store.read_segment(r.id, segment, piece, lane, batch_size, id, correlation);
    else
      fetched := fetched || pgaq_store.read_segment(
        r.id, segment, piece, lane, batch_size - cardinality(fetched), id, correlation);
    end if;
    positions := positions - piece;
  end loop;
  return fetched;
end $$;

-- The batch size to give ring_fetch, so that the batch ends with the message or pack that passes
-- the limit on bytes. Messages are measured only if that many of the largest would pass it.
create or replace function pgaq_private.ring_batch_that_fits(
  r pgaq_private.rings, lane int, positions int8multirange, batch_size int,
  id bigint default null, correlation text default null,
  max_bytes int default null
) returns int language sql stable as $$
  select case
    when (batch_size - 1)::bigint * r.largest_message_bytes
      < coalesce(max_bytes, pgaq_gate.limit_of('batch_bytes'))
    then batch_size
    else pgaq_private.measure_ring_batch(r, lane, positions, batch_size, id, correlation,
      coalesce(max_bytes, pgaq_gate.limit_of('batch_bytes')))
  end
$$;

-- As ring_fetch, for any number of messages: it holds one page of them in memory at a time.
-- A null `max_rows` is no limit.
create or replace function pgaq_private.ring_scan(
  r pgaq_private.rings, lane int, positions int8multirange, max_rows int, only_id bigint
) returns setof pgaq.message language plpgsql stable as $$
declare
  page_size constant int := 1000;
  size int;
  page pgaq.message[];
begin
  while (max_rows > 0) is not false loop
    size := pgaq_private.ring_batch_that_fits(
      r, lane, positions, least(max_rows, page_size), only_id);
    page := pgaq_private.ring_fetch(r, lane, positions, size, only_id);
    return query select * from unnest(page);
    exit when cardinality(page) < size;
    positions := positions * pgaq_private.span((page[size]).receipt::bigint + 1, null);
    max_rows := max_rows - size;
  end loop;
end $$;
