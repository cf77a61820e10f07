-- It runs with the caller's rights, so it tells of no queue and no connection that the caller
-- could not see anyway. Each kind of finding has a file in monitor/diagnose.
create or replace function pgaq.doctor(
  max_transaction_age interval default '1 minute', max_message_age interval default '15 minutes'
) returns table (severity text, finding text, queue text, consumer text, problem text, remedy text)
language sql set search_path = pg_catalog, pg_temp set jit = off as $$
  select * from (
    select * from pgaq_gate.diagnose_tables(max_message_age)
    union all select * from pgaq_gate.diagnose_vacuum(max_transaction_age)
    union all select * from pgaq_gate.diagnose_settings()
    union all select * from pgaq_gate.diagnose_dump()
  ) f
  order by f.severity, f.queue nulls first, f.finding, f.consumer
$$;

comment on function pgaq.doctor is $doc$
Says what is unhealthy and how to mend it, the critical findings first.

Returns no row if nothing is wrong. `severity` is `critical` or `warning`, and `finding` is a fixed
name such as `stale_backlog`; the guide to operations lists them all. A transaction that is older
than `max_transaction_age` holds back vacuum, and a message that has been ready for longer than
`max_message_age` is a stale backlog. An edge that has not been heard for that long is silent.

It sees the queues on which the caller has some right. With the role `pg_read_all_stats` it also
sees the age of other roles' transactions.
$doc$;

-- The findings that must read pgaq's tables. If those are locked it does not wait long, since the
-- doctor is wanted most when all is stuck. It says who has them locked instead.
create or replace function pgaq_gate.diagnose_tables(max_message_age interval)
returns setof pgaq_gate.finding language plpgsql set lock_timeout = '2s' as $$
declare
  findings pgaq_gate.finding[];
begin
  -- They are gathered first, because rows that have been returned cannot be taken back.
  findings := array(
    select pgaq_gate.diagnose_daemon()
    union all select pgaq_gate.diagnose_routes()
    union all select pgaq_gate.diagnose_edges(max_message_age)
    union all select pgaq_gate.diagnose_schedules()
    union all select pgaq_gate.diagnose_failures()
    union all select pgaq_gate.diagnose_rings()
    union all select pgaq_gate.diagnose_sequences()
    union all select pgaq_gate.diagnose_queues(max_message_age)
    union all select pgaq_gate.diagnose_rights()
    union all select pgaq_gate.diagnose_captures()
    union all select pgaq_gate.diagnose_payload_types()
    union all select pgaq_gate.diagnose_locks(kept_out => false));
  return query select * from unnest(findings);
exception when lock_not_available then
  return query select * from pgaq_gate.diagnose_locks(kept_out => true);
  if not found then
    raise;
  end if;
end $$;
