create or replace function pgaq.cancelled_receipts(queue text, receipts text[]) returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_receipts(queue);
begin
  perform pgaq_private.checked_receipts(q, receipts, '{}');
  return query
    with given as materialized (
      select distinct r as receipt, c.name as consumer,
        pgaq_private.id_at(pgaq_private.receipt_part(r, 'position')::numeric) as id
      from pgaq_private.by_lane(q, receipts) l join pgaq_private.consumers_of(q) c using (lane),
        unnest(l.batch) r)
    select g.receipt
    from given g join pgaq_private.history_of(array(select id from given)) h on h.message_id = g.id
    where h.queue_id = q.id and h.consumer is not distinct from g.consumer
      and h.event in ('cancelled', 'redriven')
    group by g.receipt having (array_agg(h.event order by h.at desc))[1] = 'cancelled';
end $$;

comment on function pgaq.cancelled_receipts is $doc$
Says which of these receipts are of jobs that were cancelled.

A worker asks when `extend` or `report_progress` has refused a receipt, to tell a job that nobody
wants from a lease that it has lost. The queue needs no `history` for that. Text that is no receipt,
or the receipt of another queue, raises AQ006. It needs the `dequeue` right.
$doc$;
