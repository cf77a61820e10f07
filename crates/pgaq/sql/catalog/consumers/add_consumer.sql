-- The consumer of this name, entered unsubscribed if it is new.
create or replace function pgaq_private.add_consumer(q pgaq_private.queues, consumer text) returns pgaq_private.consumers
language plpgsql as $$
declare
  c pgaq_private.consumers;
begin
  if not q.multiple_consumers then
    raise exception 'queue "%" has a single consumer, so it takes no subscribers, routes or recipients', q.name
      using errcode = 'AQ015', hint = 'Create it with multiple_consumers => true.';
  end if;
  loop
    select * into c from pgaq_private.consumers where queue_id = q.id and name = consumer;
    exit when found;
    perform pgaq_private.check_name('consumer', consumer),
      pgaq_gate.check_limit(q.name, 'the number of consumers', count(*) + 1, 'consumers')
    from pgaq_private.consumers where queue_id = q.id;
    insert into pgaq_private.consumers (queue_id, name, subscribed) values (q.id, consumer, false) on conflict do nothing;
  end loop;
  return c;
end $$;
