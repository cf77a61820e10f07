-- Sorts locked rows by their past: buries the dead, puts off those that must wait for their
-- retry, and stakes the next attempt of the others. Mode 'fold' delivers none, and writes into
-- each row what so far only its mark and slot said.
create or replace function pgaq_store.apply_failures(
  got pgaq_private.locked, q pgaq_private.queues, the_lane int, mode text, clock timestamptz, out deliverable tid[], out unfolded jsonb
) language plpgsql as $$
declare
  sorted record;
begin
  with counted as materialized (
    select d.*, d.ctid as tid, marked.tid is not null as marked, case when marked.tid is null then 0
      else pgaq_private.unstored_failures(the_lane, d.delivery, d.leased_until is not null) end as uncounted
    from pgaq_store.deliveries d left join unnest(got.marked) marked (tid) on marked.tid = d.ctid
    where d.ctid = any(got.tids)
  ), judged as materialized (
    select tid, id, pos, delivery, marked, uncounted, failures + uncounted as failures,
      pgaq_private.cause_of_death(q.max_attempts, failures + uncounted, id, gated, expires_at, leased_until, clock) as cause,
      case when uncounted > 0 and (q.retry_delay > interval '0' or failures + uncounted >= q.max_attempts)
        then pgaq_private.failure_noticed_at(the_lane, delivery, uncounted, notice => true) + pgaq_private.retry_delay(q, failures + uncounted)
        else least(due, clock) end as due
    from counted
  ), fated as (
    select *, case when cause is not null then 'bury' when due > clock or mode = 'fold' then 'rewrite' else 'deliver' end as fate from judged
  )
  select array_agg(tid) filter (where fate = 'bury') as dead, array_agg(failures) filter (where fate = 'bury') as dead_failures,
    array_agg(cause) filter (where fate = 'bury') as causes,
    array_agg(tid) filter (where fate = 'rewrite') as put_off, array_agg(failures) filter (where fate = 'rewrite') as put_off_failures,
    array_agg(due) filter (where fate = 'rewrite') as dues,
    jsonb_object_agg(id, array[delivery, failures - uncounted]) filter (where fate = 'rewrite') as originals,
    array_agg(tid) filter (where fate = 'deliver') as deliverable,
    -- Staked last to first, so that of two that share a slot the older keeps it and makes progress.
    array_agg(delivery order by pos desc) filter (where fate = 'deliver' and (marked or mode = 'lock')) as staked,
    jsonb_object_agg(delivery, uncounted) filter (where fate = 'deliver' and uncounted > 0) as unfolded
  into sorted from fated;

  deliverable := sorted.deliverable;
  unfolded := coalesce(sorted.unfolded, '{}');
  perform pgaq_private.record_attempt(the_lane, delivery, coalesce((unfolded ->> delivery::text)::int, 0) + (mode <> 'lock')::int)
  from unnest(sorted.staked) delivery;
  if cardinality(sorted.staked) > 16 and mode <> 'lock' then
    perform pgaq_private.record_batch_attempt(the_lane, sorted.staked, unfolded);
  end if;
  if sorted.dead is not null then
    perform pgaq_store.move_to_exception_queue(sorted.dead, sorted.dead_failures, sorted.causes, q, the_lane);
  end if;
  if sorted.put_off is not null then
    perform pgaq_store.rewrite(sorted.put_off, sorted.put_off_failures, sorted.dues, null);
    perform pgaq_private.note_originals(the_lane, sorted.originals);
    perform pgaq_private.wake(q.id) where clock >= any(sorted.dues);
  end if;
end $$;
