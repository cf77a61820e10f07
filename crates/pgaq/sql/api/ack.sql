create or replace function pgaq.ack(queue text, receipt text) returns boolean
language plpgsql as $$
begin
  return exists (select from pgaq.ack_batch(queue, array[receipt]));
end $$;
comment on function pgaq.ack is 'Finishes a leased or held message; false if it is no longer yours';
