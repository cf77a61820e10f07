create or replace function pgaq_private.remove_consumer(q pgaq_private.queues, c pgaq_private.consumers) returns void
language plpgsql as $$
begin
  if q.kind <> 'ring' then
    perform pgaq_private.before_dropping_messages(q, c.id);
    perform pgaq_store.abandon_lane(q, c.lane);
  else
    perform pgaq_private.before_dropping_messages(q, c.id), pgaq_private.ring_drop_reader(c.lane);
  end if;
  delete from pgaq_private.consumers where id = c.id;
end $$;
