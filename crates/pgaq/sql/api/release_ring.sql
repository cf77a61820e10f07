create or replace function pgaq.release_ring(
  name text default null, reading boolean default true, writing boolean default true, consumer text default null, pattern text default null
) returns setof text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
  lanes int[];
begin
  for q in select * from pgaq_private.rings_to_hold(name, pattern, consumer) loop
    if consumer is null then
      perform pgaq.start_queue(q.name, enqueue => writing, dequeue => reading);
      lanes := array(select lane from pgaq_private.consumers_of(q));
    else
      lanes := array[(pgaq_private.consumer_named(q, consumer, routes_too => true)).lane];
    end if;
    if reading then
      delete from pgaq_private.ring_holds where lane = any(lanes);
      perform pgaq_private.forgive_ring_reader(reader)
      from pgaq_private.ring_of(q) r, pgaq_private.ring_backlogs(r) b join pgaq_private.ring_readers reader using (lane)
      where b.lane = any(lanes) and r.on_failure = 'hold' and pgaq_private.ring_is_spent(q, b.failures);
      perform pgaq_private.wake(q.id);
    end if;
    return next q.name;
  end loop;
end $$;
comment on function pgaq.release_ring is 'Undoes a hold, and gives a reader that was held for failing its attempts back';
