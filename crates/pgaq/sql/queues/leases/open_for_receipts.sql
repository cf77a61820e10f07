-- The queue that a call with receipts names, if the caller may dequeue from it.
create or replace function pgaq_gate.open_for_receipts(queue text)
returns pgaq_private.queues language plpgsql stable as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
begin
  if pgaq_private.is_ring(q) then
    raise exception 'ring "%" gives no receipts', queue
      using errcode = 'AQ016', hint = 'Read it with pgaq.dequeue.';
  end if;
  return q;
end $$;
