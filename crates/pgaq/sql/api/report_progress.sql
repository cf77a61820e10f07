create or replace function pgaq.report_progress(queue text, receipt text, progress jsonb)
returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_receipts(queue);
  job record;
begin
  perform pgaq_private.check_report(queue, progress);
  select c.name, pgaq_store.id_by_receipt(q, c.lane, receipt) as id into job
  from pgaq_private.by_lane(q, array[receipt]) l join pgaq_private.consumers_of(q) c using (lane);
  if job.id is null then
    perform pgaq_private.checked_receipts(q, array[receipt], '{}');
    return false;
  end if;
  perform pgaq_private.record_event(q, job.name, job.id, 'progress', value => progress);
  return true;
end $$;

comment on function pgaq.report_progress is $doc$
Stores how far a leased or held message has come, for `job` to show once the call is committed.

It returns false if the message is no longer yours, and then the job should stop. It does not extend
a lease. A report has the limits of a payload, and is kept for the queue's `history`, or else for an
hour. Text that is no receipt, or the receipt of another queue, raises AQ006. It needs the `dequeue`
right.
$doc$;
