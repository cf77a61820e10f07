create or replace function pgaq.extend_batch(queue text, receipts text[], duration interval)
returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_receipts(queue);
begin
  perform pgaq_gate.check_duration(
    queue, 'duration', coalesce(duration, '0'), may_be_zero => false);
  return query select unnest(pgaq_private.checked_receipts(q, receipts, array(
    select unnest(pgaq_store.extend_leases(q, l.lane, l.batch, duration))
    from pgaq_private.by_lane(q, receipts) l)));
end $$;

comment on function pgaq.extend_batch is $doc$
Extends several leases, as `extend` does one.

It returns the receipts that were still valid.
$doc$;
