-- A queue's consumers, routes included. A queue with a single consumer keeps that one's lane in
-- its own row, and gives one row without a name.
create or replace function pgaq_private.consumers_of(q pgaq_private.queues)
returns table (lane int, name text, address text, addressee text) language sql stable as $$
  select q.lane, null, null, null where q.lane is not null
  union all
  select c.lane, c.name, c.address, c.addressee
  from pgaq_private.consumers c where c.queue_id = q.id
$$;
