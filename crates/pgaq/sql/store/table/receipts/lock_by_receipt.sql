-- Locks the rows whose receipts still hold: a lease that has not run out, or a hold of this
-- transaction. They are locked in one order, so that two batches cannot deadlock.
create or replace function pgaq_store.lock_by_receipt(
  the_lane int, given text[],
  out tids tid[], out receipts text[], out ids bigint[], out attempts int[]
) language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  me constant text := pg_current_xact_id_if_assigned();
begin
  select array_agg(d.ctid), array_agg(r.receipt), array_agg(d.id),
    array_agg(pgaq_private.receipt_part(r.receipt, 'attempt')::int)
  into tids, receipts, ids, attempts
  from (
    select distinct receipt collate "C" from unnest(given) receipt
    where pgaq_private.is_receipt(receipt)
      and pgaq_private.receipt_part(receipt, 'lane') = the_lane::text
    order by 1) r,
  lateral (
    select ctid, id from pgaq_store.deliveries
    where lane = the_lane and pos = pgaq_private.receipt_part(r.receipt, 'position')::numeric
      and delivery = pgaq_private.receipt_part(r.receipt, 'delivery')::numeric
      and case pgaq_private.receipt_part(r.receipt, 'holder')
        when '0' then pgaq_private.is_leased(leased_until, clock)
        when me then not pgaq_private.is_leased(leased_until, clock)
      end
      and not pgaq_private.is_cancelled(death)
    for update) d;
end $$;
