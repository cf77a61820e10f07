create or replace function pgaq.ack(queue text, receipt text)
returns boolean language plpgsql as $$
begin
  return exists (select from pgaq.ack_batch(queue, array[receipt]));
end $$;

comment on function pgaq.ack is $doc$
Finishes a leased or held message.

It returns false if the message is no longer yours: the lease has run out, or the message has been
finished or purged. Text that is no receipt, or the receipt of another queue, raises AQ006. It needs
the `dequeue` right.
$doc$;
