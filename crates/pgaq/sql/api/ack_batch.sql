create or replace function pgaq.ack_batch(queue text, receipts text[], results jsonb[] default null)
returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_receipts(queue);
  by_receipt constant jsonb :=
    case when results is not null then pgaq_private.by_receipt(q, receipts, results) end;
begin
  return query select unnest(pgaq_private.checked_receipts(q, receipts, array(
    select unnest(pgaq_store.acknowledge(q, l.lane, l.batch, by_receipt))
    from pgaq_private.by_lane(q, receipts) l)));
end $$;

comment on function pgaq.ack_batch is $doc$
Finishes several leased or held messages, as `ack` does one.

`results` has an element for each receipt, which may be null. It returns the receipts that were
still valid.
$doc$;
