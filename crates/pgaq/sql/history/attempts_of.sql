-- A job's attempts, oldest first. `is_whole` says that the history covers all of the job's life.
--
-- An attempt that was rolled back took its events with it, and is known only from the gap that it
-- leaves in the numbers. Nor does anybody record that a lease has run out.
create or replace function pgaq_private.attempts_of(j pgaq_private.job, is_whole boolean)
returns table (
  attempt int, outcome text, started_at timestamptz, finished_at timestamptz, error text,
  worker text, login text, client_addr inet, pid int
) language sql stable as $$
  with events as (
    -- A snooze does not count, so its number is used again. `repeat` tells those attempts apart.
    select e.*, count(*) filter (where e.event in ('failed', 'snoozed')) over (
        partition by e.run, e.attempt order by e.at
        rows between unbounded preceding and 1 preceding) as repeat,
      e.event in ('failed', 'snoozed', 'processed')
        or (e.event = 'cancelled' and pgaq_private.is_leased(e.leased_until, e.at)) as is_outcome
    from unnest(j.events) e
  ), recorded as (
    select run, attempt, repeat, min(started_at) as started_at,
      (array_agg(event order by at desc) filter (where is_outcome))[1] as outcome,
      max(at) filter (where is_outcome or event = 'result') as finished_at,
      max(why) filter (where event in ('failed', 'snoozed')) as error,
      (array_agg(leased_until order by at desc)
        filter (where event in ('started', 'extended')))[1] as lease_end,
      (array_agg(row(worker, login, client_addr, pid)::pgaq_private.worker order by at)
        filter (where event <> 'cancelled'))[1] as worker
    from events where is_outcome or event in ('started', 'extended', 'result')
    group by run, attempt, repeat
  ), counted as (
    select j.run, generate_series(1, j.attempts) as attempt
    union
    select run, generate_series(1, attempt) from events where event = 'dead'
  ), listed as (
    select * from recorded
    union all
    select run, attempt, null, null, null, null, null, null, null
    from (table counted except select run, attempt from recorded
          where outcome is distinct from 'snoozed') unrecorded
  )
  select a.attempt, o.outcome, a.started_at,
    case o.outcome when 'lease ran out' then a.lease_end else a.finished_at end,
    case o.outcome when 'lease ran out' then 'the lease ran out' else a.error end,
    nullif((a.worker).application, ''), (a.worker).login, (a.worker).client_addr, (a.worker).pid
  from listed a, lateral (select case
    when a.outcome is not null then a.outcome
    when (a.run, a.attempt) = (j.run, j.attempts) and j.state in ('running', 'processed')
      then j.state
    when a.lease_end is not null then 'lease ran out'
    when a.started_at is null and is_whole then 'rolled back'
    else 'failed'
  end) o (outcome)
  order by a.run, a.attempt, a.repeat
$$;
