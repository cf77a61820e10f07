-- Removes a subscriber or a route, with what was pending for it.
create or replace function pgaq_private.remove_consumer(
  q pgaq_private.queues, c pgaq_private.consumers
) returns void language plpgsql as $$
begin
  perform pgaq_private.before_dropping_messages(q, c.id);
  if q.history > interval '0' then
    perform pgaq_store.record_abandoned(q, c.lane, 'unsubscribed');
  end if;
  -- It has either rows in a queue table or a place in a ring. The other step finds nothing.
  perform pgaq_store.abandon_lane(q, c.lane);
  perform pgaq_private.ring_drop_reader(c.lane);
  delete from pgaq_private.consumers where id = c.id;
  perform pgaq_private.outdate_snapshots(q);
end $$;
