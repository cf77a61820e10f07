-- As pgaq_store.live_ranges, for a caller that is going to read them all. A cursor gets past only
-- the delayed rows that stand before the first due one. This has it drop the others too, so that
-- the next such caller need not read them.
create or replace function pgaq_store.due_ranges(q pgaq_private.queues, the_lane int)
returns nummultirange language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  c pgaq_private.cursor;
begin
  if pg_is_in_recovery() then  -- A standby has no floor to start from.
    return pgaq_store.live_ranges(q, the_lane);
  end if;
  c := pgaq_store.open_cursor(the_lane, null, null, clock);
  -- Narrowing would set rows with keys aside.
  if c.gated_from is not null or pgaq_private.sets_rows_aside(c) then
    return pgaq_store.live_ranges(q, the_lane);
  elsif c.due_from is not null then
    c := pgaq_store.renew_cursor(the_lane, c, null, txid_current_if_assigned() is not null, clock);
  end if;
  return c.ranges;
end $$;
