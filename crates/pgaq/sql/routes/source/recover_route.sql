-- Given a handover record that differs from a locked route's progress, finishes the batch that was
-- in doubt and gives null; or stops the route as diverged and says why. See begin_handover.
create or replace function pgaq_gate.recover_route(route uuid, record jsonb)
returns text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  opened record := pgaq_private.open_route(route, 'manage');
  r constant pgaq_private.routes := opened.r;
  here constant pgaq_private.route_progress := pgaq_private.progress_of(r);
  there constant pgaq_private.handovers :=
    jsonb_populate_record(null::pgaq_private.handovers, recover_route.record);
  still_here bigint[];
  why text;
begin
  -- 1. Only step 3 was lost if the destination's batch follows on from ours, and we still have
  -- every message of it or know that they were purged.
  if there.batch = here.batch + 1 and there.previous_token = here.token then
    if pgaq_private.is_ring(opened.q) then
      still_here := pgaq_private.ring_with_stamps(opened.q, opened.c, there.ids, there.stamps);
    else
      still_here := pgaq_store.with_stamps(opened.q, (opened.c).lane, there.ids, there.stamps);
    end if;
    if cardinality(still_here) = cardinality(there.ids) or r.purged_at_batch = here.batch then
      perform pgaq_gate.clear_route(route, still_here, there.rejected, there.reasons, null);
      perform pgaq_private.store_progress(r, there.batch, there.token,
        accepted => cardinality(there.ids) - cardinality(there.rejected),
        rejected => cardinality(there.rejected),
        bytes => there.bytes);
      return null;
    end if;
  end if;

  -- 2. Anything else means that an end went back.
  why := pgaq_private.divergence_in_words(here.batch, there.batch);
  update pgaq_private.routes set divergence = why, last_error_at = clock_timestamp()
  where id = (select id from pgaq_private.routes where key = route for no key update skip locked);
  return why;
end $$;

create or replace function pgaq_private.divergence_in_words(
  source_batch bigint, destination_batch bigint
) returns text language sql stable as $$
  select format(
    '%s: the source is at batch %s and the destination at %s%s. '
    '`pgaq route resync` says what can be done',
    case
      when destination_batch < source_batch then 'the destination was restored or replaced'
      else 'the source was restored or cloned'
    end,
    source_batch,
    destination_batch,
    -- These two differences are normal, so the numbers alone would not explain the stop.
    case when destination_batch - source_batch in (0, 1) then ', with other messages' end)
$$;
