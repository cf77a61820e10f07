create or replace function pgaq.extend(queue text, receipt text, duration interval) returns boolean
language plpgsql as $$
begin
  return exists (select from pgaq.extend_batch(queue, array[receipt], duration));
end $$;
comment on function pgaq.extend is 'Has a lease end this long from now; false if it is no longer yours';
