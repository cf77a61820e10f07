-- The findings schedule_failing and callback_failing: the daemon tries, and cannot.
create or replace function pgaq_gate.diagnose_schedules()
returns setof pgaq_gate.finding language sql as $$
  select 'critical', 'schedule_failing', queue, null,
    format('Schedule "%s" cannot enqueue: %s', name, pgaq_gate.in_brief(last_error)),
    'Mend the cause. The daemon keeps trying.'
  from pgaq.schedules where enabled and last_error is not null
  union all
  select 'critical', 'callback_failing', queue, consumer,
    format('The callback %s of "%s" cannot run: %s',
      procedure, queue, pgaq_gate.in_brief(last_error)),
    'Mend the cause. The daemon keeps trying, and the messages wait.'
  from pgaq.callbacks where enabled and last_error is not null
$$;
