-- Those of these messages that a lane still has. They are matched by enqueue time as well as by id,
-- since a restored database gives out its ids again.
create or replace function pgaq_store.with_stamps(
  q pgaq_private.queues, the_lane int, ids bigint[], stamps timestamptz[]
) returns bigint[] language plpgsql stable as $$
begin
  return array(
    select d.id from pgaq_store.deliveries d
    where d.ctid = any(array(select tid from pgaq_store.find(q, the_lane, ids)))
      and (d.id, d.enqueued_at) in (select * from unnest(ids, stamps)));
end $$;
