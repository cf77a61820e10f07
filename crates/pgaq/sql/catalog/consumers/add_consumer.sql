-- The consumer of this name. A new one is entered as not subscribed, so that it gets only the
-- messages that name it as a recipient.
create or replace function pgaq_private.add_consumer(q pgaq_private.queues, consumer text)
returns pgaq_private.consumers language plpgsql as $$
declare
  c pgaq_private.consumers;
begin
  if not q.multiple_consumers then
    raise exception
      'queue "%" has a single consumer, so it takes no subscribers, routes or recipients', q.name
      using errcode = 'AQ015', hint = 'Create it with multiple_consumers => true.';
  end if;

  -- Another transaction may add the same name meanwhile. The insert waits for it, and the next
  -- round finds whichever row won. Under an old snapshot the insert raises 40001 instead.
  loop
    select * into c from pgaq_private.consumers where queue_id = q.id and name = consumer;
    exit when found;
    perform pgaq_private.check_name('consumer', consumer);
    perform pgaq_gate.check_limit(q.name, 'the number of consumers',
      (select count(*) + 1 from pgaq_private.consumers where queue_id = q.id), 'consumers');
    insert into pgaq_private.consumers (queue_id, name, subscribed) values (q.id, consumer, false)
    on conflict do nothing;
  end loop;
  return c;
end $$;
