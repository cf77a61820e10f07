create or replace function pgaq.enqueue_or_discard(queue text, message pgaq.new_message)
returns bigint language plpgsql as $$
begin
  return (pgaq_gate.conform_and_put(queue, array[message], null, null, interval '0'))[1];
exception when sqlstate 'AQ011' then
  return null;
end $$;

comment on function pgaq.enqueue_or_discard is $doc$
Adds a message as `enqueue_messages` does, but gives null if no subscriber would get it.

This is how JMS publishes to a topic. It costs a subtransaction, which the queue's setting
`discard_unrouted` does not.
$doc$;
