-- The transactions that are open now. A row whose mark names one of them is in flight.
create or replace function pgaq_private.running_transactions() returns xid[] language sql as $$
  select array(select transactionid from pg_locks where locktype = 'transactionid' and granted)
$$;
