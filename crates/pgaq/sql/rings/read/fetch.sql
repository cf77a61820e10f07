-- The first messages for a reader among a bounded set of positions, each with its position as receipt.
-- Being stable, it reads all segments under one snapshot, and so never sees a writer's later message
-- without the earlier.
create or replace function pgaq_private.ring_fetch(
  r pgaq_private.rings, lane int, positions int8multirange, batch_size int, id bigint default null, correlation text default null
) returns pgaq.message[] language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  piece int8multirange;
  segment int;
  fetched pgaq.message[] := '{}'::pgaq.message[];
begin
  while cardinality(fetched) < batch_size and not isempty(positions) loop
    piece := pgaq_private.ring_first_piece(r.segment_size, positions);
    segment := pgaq_private.ring_segment_to_read(r.id, pgaq_private.ring_segment(r.segment_size, lower(piece)));
    if cardinality(fetched) = 0 then  -- saves a copy
      fetched := pgaq_store.read_segment(r.id, segment, piece, lane, batch_size, id, correlation);
    else
      fetched := fetched || pgaq_store.read_segment(r.id, segment, piece, lane, batch_size - cardinality(fetched), id, correlation);
    end if;
    positions := positions - piece;
  end loop;
  return fetched;
end $$;
