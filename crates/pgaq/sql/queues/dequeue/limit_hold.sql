-- Has the server end this transaction if it hangs on to its messages. A shorter timeout of the
-- caller's stands.
create or replace function pgaq_private.limit_hold(hold_limit interval)
returns void language plpgsql as $$
declare
  milliseconds constant text := ceil(extract(epoch from hold_limit) * 1000);
  timeout text;
  setting text;
begin
  foreach timeout in array
    array['idle_in_transaction_session_timeout', 'statement_timeout', 'transaction_timeout']
  loop
    setting := current_setting(timeout, true);  -- The last exists from PostgreSQL 17 on.
    if setting = '0' or setting::interval > hold_limit then
      -- A transaction's timer that is running keeps its end, unless it is stopped first.
      perform set_config(timeout, '0', true);
      perform set_config(timeout, milliseconds, true);
    end if;
  end loop;
end $$;
