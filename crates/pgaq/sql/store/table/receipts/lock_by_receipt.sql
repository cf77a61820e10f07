-- Locks the rows whose receipts still hold: a lease that has not run out, or a hold of this transaction.
create or replace function pgaq_store.lock_by_receipt(
  the_lane int, given text[], out tids tid[], out receipts text[], out ids bigint[], out attempts int[]
) language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  me constant text := pg_current_xact_id_if_assigned();
begin
  select array_agg(d.ctid), array_agg(r.receipt), array_agg(d.id), array_agg(split_part(r.receipt, ':', 3)::int)
  into tids, receipts, ids, attempts
  from (select distinct receipt collate "C" from unnest(given) receipt where
      receipt ~ '^-?[0-9]+:-?[0-9]+:[0-9]{1,9}:[0-9]+:[0-9]+(:[(0-9,)]+)?$' and split_part(receipt, ':', 5) = the_lane::text order by 1) r, lateral (
    select ctid, id from pgaq_store.deliveries
    where lane = the_lane and pos = split_part(r.receipt, ':', 1)::numeric and delivery = split_part(r.receipt, ':', 2)::numeric
      and case split_part(r.receipt, ':', 4) when '0' then leased_until > clock when me then coalesce(leased_until <= clock, true) end
    for update) d;
end $$;
