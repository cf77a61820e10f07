-- Decides about rows that a take has locked, some of which may have failed before. It notes the
-- attempt at those that are `deliverable`, and stores the failures of the others. `unstored` maps
-- the first kind's delivery numbers to the failures that their rows do not show.
create or replace function pgaq_store.apply_failures(
  q pgaq_private.queues, the_lane int, got pgaq_private.locked, mode text, had_written boolean,
  clock timestamptz, out deliverable tid[], out unstored jsonb
) language plpgsql as $$
declare
  rows constant pgaq_private.counted_row[] :=
    pgaq_store.count_locked_rows(q, the_lane, got.tids, got.marked, clock);
  to_note pgaq_private.counted_row[];
  noted_until numeric;
  left_over pgaq_private.counted_row[];
begin
  -- 1. Note the attempts that a mark cannot count, or the marks that are no attempt.
  to_note := array(
    select d from unnest(rows) d
    where pgaq_private.may_retry(d.cause_of_death, d.due, d.needs_note, null, clock)
      and d.needs_note = (mode <> 'lock') and got.must_wait is not true);
  noted_until := pgaq_store.note_rows(
    the_lane, to_note, case mode when 'lock' then 'blank' else 'started' end, had_written);

  -- 2. A row that found no room waits. A group stays whole, even if its count is lost.
  select array_agg(d.tid) filter (where goes),
    jsonb_object_agg(d.delivery, d.failures - d.stored_failures)
      filter (where goes and d.failures > d.stored_failures),
    array_agg(d) filter (where not goes)
  into deliverable, unstored, left_over
  from unnest(rows) d, lateral (
    select got.must_wait is not true and pgaq_private.may_retry(
      d.cause_of_death, d.due, d.needs_note,
      case when d.pos <= noted_until or q.grouped or mode = 'lock' then 1 else 0 end, clock)
  ) verdict (goes);

  -- 3. Store the others' failures. In case that is rolled back, note when they were seen.
  if left_over is not null then
    perform pgaq_store.note_rows(the_lane, array(
      select d from unnest(left_over) d
      where d.failures > d.stored_failures and not d.is_noted
        and pgaq_private.end_matters(q, d.failures)), 'failed', had_written);
    perform pgaq_store.store_if_room(q, the_lane, left_over, clock);
  end if;
end $$;
