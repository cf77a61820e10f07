-- The dead that are bound for this exception queue and still lie where they died, as it will show them.
create or replace function pgaq_private.unmoved_dead(e pgaq_private.queues, within nummultirange, correlation text)
returns setof pgaq_private.inspection language plpgsql as $$
begin
  return query
    select jsonb_populate_record(i.message, jsonb_build_object('attempt', 1, 'original_queue', (f.q).name, 'expires_at', null)),
      'ready', 0, (f.q).id, i.death
    from pgaq_private.lanes_feeding(e) f, pgaq_store.inspect(f.q, f.lane,
      within * pgaq_store.likely_failures(f.q, f.lane, pgaq_store.live_ranges(f.q, f.lane)), '{dead}', null, correlation) i
    where pgaq_private.exception_queue_for(f.q, (i.message).exception_queue) = e.id
    union all
    select jsonb_populate_record(s.message, jsonb_build_object('original_queue', g.name, 'receipt', null)),
      'ready', 0, g.id, row(g.name, s.consumer, 'max_attempts', s.failures, clock_timestamp(), null)::pgaq_private.death
    from pgaq_private.rings_feeding(e) g, pgaq_private.ring_spent(g) s
    where within @> (s.message).id::numeric and (correlation is null or (s.message).correlation like correlation);
end $$;
