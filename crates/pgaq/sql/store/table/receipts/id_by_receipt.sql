-- The id of the message whose receipt still holds, or null. It keeps no lock: a worker may ask in a
-- long transaction, while another of its connections renews the lease.
create or replace function pgaq_store.id_by_receipt(
  q pgaq_private.queues, the_lane int, receipt text
) returns bigint language plpgsql as $$
declare
  id bigint;
begin
  id := (pgaq_store.lock_by_receipt(the_lane, array[receipt])).ids[1];
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return id;
end $$;
