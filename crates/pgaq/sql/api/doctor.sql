-- Runs with the caller's rights, so it tells of no queue and no connection that the caller could not see anyway.
create or replace function pgaq.doctor(max_transaction_age interval default '1 minute', max_message_age interval default '15 minutes')
returns table (severity text, finding text, queue text, consumer text, problem text, remedy text)
language sql set search_path = pg_catalog, pg_temp set jit = off as $$
  select * from (
    select * from pgaq_gate.diagnose_tables(max_message_age)
    union all select * from pgaq_gate.diagnose_vacuum(max_transaction_age)
    union all select * from pgaq_gate.diagnose_settings()
  ) f order by f.severity, f.queue nulls first, f.finding, f.consumer
$$;
comment on function pgaq.doctor is 'What is unhealthy, the critical first, and how to mend it; no row if nothing is';

-- All that must read pgaq's tables; or, rather than wait for them, who has them locked.
create or replace function pgaq_gate.diagnose_tables(max_message_age interval) returns setof pgaq_gate.finding
language plpgsql set lock_timeout = '2s' as $$
declare
  findings pgaq_gate.finding[];
begin
  findings := array(
    select pgaq_gate.diagnose_daemon() union all select pgaq_gate.diagnose_routes() union all select pgaq_gate.diagnose_rings()
    union all select pgaq_gate.diagnose_queues(max_message_age) union all select pgaq_gate.diagnose_locks(false));
  return query select * from unnest(findings);
exception when lock_not_available then
  return query select * from pgaq_gate.diagnose_locks(true);
  if not found then
    raise;
  end if;
end $$;
