-- Has the server end this transaction if it hangs on to its messages.
create or replace function pgaq_private.limit_hold(hold_limit interval) returns void
language plpgsql as $$
declare
  milliseconds constant text := ceil(extract(epoch from hold_limit) * 1000);
  timeout text;
begin
  foreach timeout in array array['idle_in_transaction_session_timeout', 'statement_timeout', 'transaction_timeout'] loop
    -- The last exists from PostgreSQL 17 on. A shorter timeout of the caller's stands.
    if current_setting(timeout, true) = '0' or current_setting(timeout, true)::interval > hold_limit then
      perform set_config(timeout, milliseconds, true);
    end if;
  end loop;
end $$;
