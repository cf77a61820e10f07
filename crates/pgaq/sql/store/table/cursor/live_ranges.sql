-- Ranges that hold every row that is due, for those who read without taking. Rows behind a busy key
-- lie outside a cursor's ranges, so a lane that has any is read whole.
create or replace function pgaq_store.live_ranges(q pgaq_private.queues, the_lane int)
returns nummultirange language plpgsql as $$
declare
  c constant pgaq_private.cursor := pgaq_store.reading_cursor(the_lane, clock_timestamp());
begin
  if pgaq_private.sets_rows_aside(c) then
    return pgaq_private.all_positions();
  end if;
  return c.ranges;
end $$;

-- The cursor of someone who reads without taking, caught up to `clock`.
create or replace function pgaq_store.reading_cursor(the_lane int, clock timestamptz)
returns pgaq_private.cursor language plpgsql as $$
declare
  c pgaq_private.cursor;
  first_available numeric;
begin
  if pg_is_in_recovery() then  -- Floors are unlogged, so a standby cannot read them.
    return pgaq_store.start_afresh(the_lane, false, clock);
  end if;
  c := pgaq_store.open_cursor(the_lane, null, null, clock);

  -- There may be no consumer or daemon to get the floor past delayed messages, and then every
  -- call would read them all.
  if c.due_from is not null and (c.trimmed_at is null
    or pgaq_private.cursor_is_from_floor(c.started_at, clock))
  then
    select d.pos into first_available from unnest(c.ranges) r, lateral (
      select pos from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and pgaq_private.is_available(due, expires_at, clock)
      order by pos limit 1) d
    limit 1;
    c := pgaq_store.renew_cursor(
      the_lane, c, first_available, txid_current_if_assigned() is not null, clock);
  end if;
  return c;
end $$;
