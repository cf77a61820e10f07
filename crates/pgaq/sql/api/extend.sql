create or replace function pgaq.extend(queue text, receipt text, duration interval)
returns boolean language plpgsql as $$
begin
  return exists (select from pgaq.extend_batch(queue, array[receipt], duration));
end $$;

comment on function pgaq.extend is $doc$
Has a lease end `duration` from now.

The receipt stays the same. It returns false if the message is no longer yours, and then the job
should stop. Text that is no receipt, or the receipt of another queue, raises AQ006. It needs the
`dequeue` right.
$doc$;
