-- Visibility IMMEDIATE commits a call apart from its caller's transaction. PostgreSQL has no
-- autonomous transactions, so the call is made on a second connection; see loopback.sql.

-- The value of an expression, computed and committed on that connection. `model` gives its type.
create or replace function pgaq_oracle.autonomously(queue text, expression text, model anyelement)
returns anyelement language plpgsql as $$
begin
  return pgaq_oracle.on_loopback(format('queue "%s": visibility IMMEDIATE', queue),
    format('set local lock_timeout = %L; set local search_path = %s; select %s',
      pgaq_oracle.longest_lock_wait(), pgaq_oracle.callers_path(), expression),
    model);
-- The queue is missing or stopped there, though this transaction found it in order.
exception when sqlstate 'AQ001' or sqlstate 'AQ003' or sqlstate 'AQ004' then
  raise exception
    'queue "%": visibility IMMEDIATE cannot see that this transaction created or started it', queue
    using errcode = 'object_not_in_prerequisite_state',
      hint = 'Commit after the calls of dbms_aqadm.';
end $$;
