-- The consumer that a call names, or the error that says what is wrong with the name. A queue with
-- a single consumer takes no name, and gives a row that has only its lane.
create or replace function pgaq_private.consumer_named(
  q pgaq_private.queues, consumer text, routes_too boolean default false
) returns pgaq_private.consumers language plpgsql stable as $$
declare
  c pgaq_private.consumers;
begin
  if not q.multiple_consumers then
    if consumer is not null then
      raise exception 'queue "%" has a single consumer, so none can be named', q.name
        using errcode = 'AQ015',
          hint = 'Leave the name out, or create the queue with multiple_consumers => true.';
    end if;
    c.lane := q.lane;
    return c;
  elsif consumer is null then
    raise exception 'queue "%" has several consumers, and none was named', q.name
      using errcode = 'AQ012', hint = 'Pass consumer => the name of a subscriber.';
  end if;

  select * into c from pgaq_private.consumers where queue_id = q.id and name = consumer;
  if not found then
    raise exception 'queue "%" has no subscriber "%"',
      q.name, left(consumer, pgaq_gate.limit_of('name_length'))
      using errcode = 'AQ013', hint = 'Add it with pgaq.subscribe.';
  elsif c.address is not null and not routes_too then
    raise exception 'queue "%" has no subscriber "%": that is a route', q.name, consumer
      using errcode = 'AQ013',
        hint = 'Only `pgaq run` takes its messages, and pgaq.drop_route removes it.';
  end if;
  return c;
end $$;
