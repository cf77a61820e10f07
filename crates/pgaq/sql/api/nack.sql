create or replace function pgaq.nack(queue text, receipt text, error text default null, action text default 'retry', delay interval default null)
returns boolean language plpgsql as $$
begin
  return exists (select from pgaq.nack_batch(queue, array[receipt], error, action, delay));
end $$;
comment on function pgaq.nack is 'Gives back a message: to retry, to snooze without charge, or to give up; false if it is no longer yours';
