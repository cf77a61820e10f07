-- The findings about rings, all from one reading of pgaq.ring_status.
create or replace function pgaq_gate.diagnose_rings()
returns setof pgaq_gate.finding language sql as $$
  with readers as materialized (
    select *, coalesce('reader "' || consumer || '"', 'its reader') as who from pgaq.ring_status()
  )

  -- 1. A reader is so far behind that writers are refused, or soon will be.
  select case r.level when 'full' then 'critical' else 'warning' end,
    'ring_nearly_full', r.ring, r.consumer,
    format('Ring "%s" is %s%% full: %s has %s of %s unread.',
      r.ring, r.fill_percent, r.who, r.unread, r.capacity),
    'Writers are refused once it is full. '
      || 'Start or speed up that reader, or make room with `pgaq ring resize`.'
  from readers r where r.level <> 'ok'

  -- 2. A reader cannot get past a message.
  union all
  select 'critical', 'ring_reader_held', r.ring, r.consumer,
    format('Ring "%s" holds %s at a message that failed %s.',
      r.ring, r.who, case r.attempts when 1 then 'once' else r.attempts || ' times' end),
    format(
      'Pass the message with `pgaq ring skip`, or mend the cause and try again: '
        || 'select pgaq.release_ring(%L, only_failures => true%s).',
      r.ring, ', consumer => ' || quote_literal(r.consumer))
  from readers r where r.hold_reason = 'max_attempts'

  -- 3. An operator has held one reader. A ring that is stopped has a finding of its own.
  union all
  select 'warning', 'ring_reader_paused', r.ring, r.consumer,
    format('An operator holds %s of ring "%s", which has %s unread.', r.who, r.ring, r.unread),
    format('Release it: select pgaq.release_ring(%L, consumer => %L).', r.ring, r.consumer)
  from readers r join pgaq.queues q on q.name = r.ring
  where r.hold_reason = 'operator' and q.dequeue_enabled

  -- 4. A ring has left its own tablespace.
  union all
  select distinct 'warning', 'ring_on_alternate', r.ring, null,
    format('Ring "%s" is writing to its alternate table.', r.ring),
    format('Free space in its own tablespace, then: select pgaq.switch_ring(%L, ''main'').', r.ring)
  from readers r where r.writing_to = 'alternate'
$$;
