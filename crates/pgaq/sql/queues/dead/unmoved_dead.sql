-- The dead that are bound for exception queue e and still lie where they died, as e will show
-- them: ready, and on their first attempt. It moves nothing, so a read-only caller can use it.
create or replace function pgaq_private.unmoved_dead(
  e pgaq_private.queues, within nummultirange, correlation text
) returns setof pgaq_private.inspection language plpgsql as $$
begin
  return query
    select
      jsonb_populate_record(i.message,
        jsonb_build_object('attempt', 1, 'original_queue', (f.q).name, 'expires_at', null)),
      'ready', 0, (f.q).id, i.death
    from pgaq_private.lanes_feeding(e, null) f,
      pgaq_store.likely_failures(f.q, f.lane, pgaq_store.live_ranges(f.q, f.lane)) suspects,
      pgaq_store.inspect(f.q, f.lane, within * suspects, '{dead}', null, correlation) i
    where pgaq_private.exception_queue_for(f.q, (i.message).exception_queue) = e.id;

  -- A ring's message has no priority, so its id is its position in e.
  return query
    select
      jsonb_populate_record(i.message,
        jsonb_build_object('original_queue', ring.name, 'receipt', null)),
      'ready', 0, ring.id, i.death
    from pgaq_private.rings_feeding(e) ring, pgaq_private.dead_in_ring(ring) i
    where within @> (i.message).id::numeric
      and (correlation is null or (i.message).correlation like correlation);
end $$;
