-- Removes a message that no one holds or has leased, and says whether there was one.
create or replace function pgaq_store.remove_unprocessed(
  q pgaq_private.queues, the_lane int, the_id bigint
) returns boolean language plpgsql as $$
declare
  got constant pgaq_private.locked := pgaq_store.lock_if_free(q, the_lane,
    array(select f.tid from pgaq_store.find(q, the_lane, array[the_id]) f));
begin
  delete from pgaq_store.deliveries where ctid = any(got.tids);
  return found;
end $$;
