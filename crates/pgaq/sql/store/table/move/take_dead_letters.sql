-- Takes the next few dead letters of `source` out of exception queue q, in dequeue order from
-- position `start`, or gives null if none is left. The other parameters are the filters of
-- pgaq.redrive. A dead letter whose consumer has unsubscribed stays: it has nowhere to go.
create or replace function pgaq_store.take_dead_letters(
  q pgaq_private.queues, source pgaq_private.queues, start numeric,
  ids bigint[], consumer text, reason text, error_like text, pattern text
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
    select d.ctid from pgaq_store.deliveries d
    where d.lane = q.lane and d.pos >= start and d.died_in = source.id
      and coalesce((d.death).consumer, '') = any(consumers)
      and (ids is null or d.id = any(ids))
      and (pattern is null or d.correlation like pattern)
      and pgaq_private.died_as(source.id, d.id, d.death, consumer, reason, error_like)
    order by d.pos limit batch_size
    for update skip locked);

  with gone as (
    delete from pgaq_store.deliveries d where d.ctid = any(chosen)
    returning d.pos, d::pgaq_private.delivery as delivery)
  select array_agg(delivery order by pos) into taken from gone;
  return taken;
end $$;
