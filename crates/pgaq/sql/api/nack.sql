create or replace function pgaq.nack(
  queue text,
  receipt text,
  error text default null,
  action text default 'retry',
  delay interval default null
) returns boolean language plpgsql as $$
begin
  return exists (select from pgaq.nack_batch(queue, array[receipt], error, action, delay));
end $$;

comment on function pgaq.nack is $doc$
Gives back a leased or held message that was not processed.

`error` is stored with the message. `action` says what happens next:

- `retry`: the attempt counts as failed. The message comes back after `delay`, or else the queue's
  retry delay. After its last attempt it is dead.
- `snooze`: the attempt does not count. The message comes back after `delay`, or else at once.
- `give_up`: the message is dead at once. An exception queue refuses this with AQ016.

It returns false if the message is no longer yours. Text that is no receipt, or the receipt of
another queue, raises AQ006. It needs the `dequeue` right.
$doc$;
