-- Moves locked rows to their exception queue, with their numbers of attempts and causes of death.
-- Each gets a payload of its own, since the exception queue may be in another table.
create or replace function pgaq_store.move_to_exception_queue(
  tids tid[], counts int[], causes text[], q pgaq_private.queues, the_lane int
) returns void language plpgsql as $$
declare
  consumer constant text :=
    (select c.name from pgaq_private.consumers_of(q) c where c.lane = the_lane);
  gone record;
  d pgaq_private.delivery;
begin
  if q.history > interval '0' then
    perform pgaq_store.record_rows(q, the_lane, 'dead', tids, counts, causes);
  end if;
  for gone in
    delete from pgaq_store.deliveries s using unnest(tids, counts, causes) n (tid, count, cause)
    where s.ctid = n.tid
    returning s::pgaq_private.delivery as delivery, n.count, n.cause
  loop
    d := gone.delivery;
    if d.shared then
      select payload, bytes, headers into d.payload, d.bytes, d.headers
      from pgaq_store.bodies where id = d.id;
      perform pgaq_store.reclaim_bodies(array[d.id]);
    end if;
    if pgaq_private.is_cancelled(d.death) then
      perform pgaq_private.wake_dependents(array[d.id], processed => false);
    else
      perform pgaq_private.store_dead_letter(q, consumer, d, gone.count, gone.cause);
    end if;
  end loop;
end $$;
