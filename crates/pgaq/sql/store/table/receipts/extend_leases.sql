-- Has the leases whose receipts still hold end `duration` from now, and gives those receipts.
--
-- This is the one UPDATE of a live row. No take can meet a leased row, and an ack that races with
-- this follows it to the new version, where after a delete and insert it would find nothing.
create or replace function pgaq_store.extend_leases(
  q pgaq_private.queues, the_lane int, receipts text[], duration interval
) returns text[] language plpgsql as $$
declare
  valid record;
  lease_end timestamptz;
begin
  if pgaq_private.limits_running(q) then
    perform pgaq_private.begin_extending(the_lane);
  end if;
  valid := pgaq_store.lock_by_receipt(the_lane, array(
    select r from unnest(receipts) r where pgaq_private.receipt_part(r, 'holder') = '0'));
  lease_end := clock_timestamp() + duration;

  if q.history > interval '0' then
    perform pgaq_store.record_rows(
      q, the_lane, 'extended', valid.tids, valid.attempts, lease_end => lease_end);
  end if;
  update pgaq_store.deliveries d
  set leased_until = lease_end, txid = default, due = pgaq_private.due_after_lease(
    q, d.failures, lease_end, d.id, d.own_max_attempts, d.died_in)
  where d.ctid = any(valid.tids);
  return valid.receipts;
end $$;
