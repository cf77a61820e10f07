create or replace function pgaq.ack(queue text, receipt text, result jsonb default null)
returns boolean language plpgsql as $$
begin
  return exists (
    select from pgaq.ack_batch(
      queue, array[receipt], case when result is not null then array[result] end));
end $$;

comment on function pgaq.ack is $doc$
Finishes a leased or held message.

`result` is kept for `job` to show, if the queue has a `history`. It has the limits of a payload.

It returns false if the message is no longer yours: the lease has run out, or the message has been
finished or purged. Text that is no receipt, or the receipt of another queue, raises AQ006. It needs
the `dequeue` right.
$doc$;
