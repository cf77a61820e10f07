create or replace function pgaq.ack_batch(queue text, receipts text[]) returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
begin
  return query select unnest(pgaq_store.acknowledge(q, l.lane, l.batch)) from pgaq_private.by_lane(q, receipts) l;
end $$;
comment on function pgaq.ack_batch is 'Finishes leased or held messages, and gives the receipts that were still valid';
