-- Locks those of these rows that no one holds or has leased, to remove or replace them. That is no
-- attempt, whatever becomes of this transaction.
create or replace function pgaq_store.lock_if_free(q pgaq_private.queues, the_lane int, tids tid[])
returns pgaq_private.locked language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  got pgaq_private.locked;
  unmarked tid[];
begin
  select array_agg(d.ctid), array_agg(d.ctid) filter (where d.marked),
    array_agg(d.ctid) filter (where not d.marked)
  into got.tids, got.marked, unmarked from (
    select ctid, pgaq_private.is_marked(xmax) as marked from pgaq_store.deliveries
    where ctid = any(tids) and not pgaq_private.is_leased(leased_until, clock)
    for update skip locked) d;

  -- Marks mean nothing on retained rows.
  if got.tids is not null and the_lane > 0 then
    perform pgaq_private.begin_removing_failed_rows(the_lane),
      pgaq_store.excuse_marks(the_lane, unmarked), pgaq_store.wake_keys(got.tids);
  end if;
  return got;
end $$;
