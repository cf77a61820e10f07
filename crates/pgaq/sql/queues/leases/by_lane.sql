-- Receipts by the lane that each names, among the queue's own consumers.
create or replace function pgaq_private.by_lane(q pgaq_private.queues, receipts text[])
returns table (lane int, batch text[]) language plpgsql stable as $$
begin
  perform pgaq_gate.check_limit(q.name, 'the batch size', cardinality(receipts), 'batch_size');
  if q.lane is not null then
    return query select q.lane, receipts;
  else
    return query
      select c.lane, array_agg(r)
      from unnest(receipts) r
        join pgaq_private.consumers_of(q) c on c.lane::text = pgaq_private.receipt_part(r, 'lane')
      where c.address is null group by c.lane order by c.lane;
  end if;
end $$;
