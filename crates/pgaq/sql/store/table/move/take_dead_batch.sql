-- Takes the next few dead letters of the queue `origin` within these ranges out of exception queue
-- q, in dequeue order, or gives null if none is left; see pgaq_private.take_dead_letters.
create or replace function pgaq_store.take_dead_batch(
  q pgaq_private.queues, origin int, ranges nummultirange, f pgaq_private.search, consumers text[]
) returns pgaq_private.delivery[] language plpgsql as $$
declare
  -- So many of the largest payloads fit in one array.
  batch_size constant int := 50;
  clock constant timestamptz := clock_timestamp();
  chosen tid[];
  taken pgaq_private.delivery[];
begin
  chosen := array(
    select free.ctid from unnest(ranges) r, lateral (
      select d.ctid from pgaq_store.deliveries d
      where d.track = q.lane and d.died_in = origin and d.pos >= lower(r) and d.pos < upper(r)
        and (consumers is null or coalesce((d.death).consumer, '') = any(consumers))
        and not pgaq_private.is_leased(d.leased_until, clock)
        and pgaq_store.is_sought_dead_row(f, d::pgaq_private.delivery)
      order by d.pos limit batch_size
      for update skip locked) free
    limit batch_size);

  with gone as (
    delete from pgaq_store.deliveries d where d.ctid = any(chosen)
    returning d.pos, d::pgaq_private.delivery as delivery)
  select array_agg(delivery order by pos) into taken from gone;
  return taken;
end $$;
