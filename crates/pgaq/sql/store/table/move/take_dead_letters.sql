-- Takes the next few dead letters of `source` within these ranges out of exception queue q, in
-- dequeue order, or gives null if none is left. The other parameters are filters of pgaq.redrive.
-- A dead letter whose consumer has unsubscribed stays: it has nowhere to go.
create or replace function pgaq_store.take_dead_letters(
  q pgaq_private.queues, source pgaq_private.queues, ranges nummultirange,
  consumer text, reason text, error_like text, pattern text
) returns pgaq_private.delivery[] language plpgsql as $$
declare
  -- So many of the largest payloads fit in one array.
  batch_size constant int := 50;
  consumers constant text[] :=
    array(select coalesce(c.name, '') from pgaq_private.consumers_of(source) c);
  chosen tid[];
  taken pgaq_private.delivery[];
begin
  chosen := array(
    select free.ctid from unnest(ranges) r, lateral (
      select d.ctid from pgaq_store.deliveries d
      where d.track = q.lane and d.died_in = source.id and d.pos >= lower(r) and d.pos < upper(r)
        and coalesce((d.death).consumer, '') = any(consumers)
        and (pattern is null or d.correlation like pattern)
        and pgaq_private.died_as(source.id, d.id, d.death, consumer, reason, error_like)
      order by d.pos limit batch_size
      for update skip locked) free
    limit batch_size);

  with gone as (
    delete from pgaq_store.deliveries d where d.ctid = any(chosen)
    returning d.pos, d::pgaq_private.delivery as delivery)
  select array_agg(delivery order by pos) into taken from gone;
  return taken;
end $$;
