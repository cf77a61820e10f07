-- Takes the next few dead letters of `source` that pass redrive's filters out of exception queue q.
-- One whose consumer has unsubscribed stays.
create or replace function pgaq_store.take_dead_letters(
  q pgaq_private.queues, source pgaq_private.queues, after pgaq_private.delivery,
  ids bigint[], consumer text, reason text, error_like text, pattern text
) returns pgaq_private.delivery[] language plpgsql as $$
declare
  consumers constant text[] := array(select coalesce(c.name, '') from pgaq_private.consumers_of(source) c);
  start constant numeric := coalesce(after.pos, lower(pgaq_private.all_positions()));
  raised pgaq_private.delivery[];
begin
  with gone as (
    delete from pgaq_store.deliveries s where ctid = any(array(
      select d.ctid from pgaq_store.deliveries d
      where d.lane = q.lane and d.pos >= start and d.died_in = source.id
        and coalesce((d.death).consumer, '') = any(consumers)
        and (ids is null or d.id = any(ids))
        and (consumer is null or (d.death).consumer = consumer)
        and (reason is null or (d.death).reason = reason)
        and (pattern is null or d.correlation like pattern)
        and (error_like is null or pgaq_private.last_error(source.id, (d.death).consumer, d.id) like error_like)
      order by d.pos limit 50 for update skip locked))  -- 50 of the largest payloads fit in an array
    returning s.pos, s::pgaq_private.delivery as delivery)
  select array_agg(delivery order by pos) into raised from gone;
  return raised;
end $$;
