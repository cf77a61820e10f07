-- Narrows the cursor of a take that has searched up to position `reached` (null for the lane's
-- end), and keeps it for the next take. It returns the cursor with which to go on.
--
-- Call it once in a take, after the first search, if pgaq_private.cursor_needs_renewal says so.
-- `clock` is the one that open_cursor was given. `had_written` says whether the transaction had an
-- id when the take began.
create or replace function pgaq_store.renew_cursor(
  the_lane int, c pgaq_private.cursor, reached numeric, had_written boolean, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  -- A take that was this slow spares other connections the same work.
  slow constant interval := interval '5 ms';
begin
  if not pgaq_private.keeps_cursor_for(the_lane)
    and not pgaq_private.admit_cursor(clock_timestamp() - clock)
  then
    return c;
  end if;

  c := pgaq_store.trim(the_lane, c, reached + 1, clock);
  perform pgaq_private.keep_cursor(the_lane, c, reached, had_written);
  if pgaq_private.cursor_is_from_floor(c.started_at, clock) and clock_timestamp() > clock + slow
  then
    perform pgaq_private.raise_floor(the_lane, c);
  end if;
  return c;
end $$;
