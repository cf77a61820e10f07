create or replace function pgaq.ack_batch(queue text, receipts text[]) returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_receipts(queue);
begin
  return query select unnest(pgaq_private.checked_receipts(q, receipts, array(
    select unnest(pgaq_store.acknowledge(q, l.lane, l.batch))
    from pgaq_private.by_lane(q, receipts) l)));
end $$;

comment on function pgaq.ack_batch is $doc$
Finishes several leased or held messages, as `ack` does one.

It returns the receipts that were still valid.
$doc$;
