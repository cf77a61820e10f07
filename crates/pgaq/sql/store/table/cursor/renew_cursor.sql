-- Narrows the cursor of a take that has searched up to position `reached` (null for the lane's
-- end), and keeps it for the next take. It returns the cursor with which to go on.
--
-- Call it once in a take that is not selective, if pgaq_private.cursor_needs_renewal says so: after
-- the first search, and before any row is deleted or moved. `clock` is the one that open_cursor was
-- given. `had_written` says whether the transaction had an id when the take began. With
-- `per_tenant`, the rows of tenants that are running so many are set aside.
create or replace function pgaq_store.renew_cursor(
  the_lane int, c pgaq_private.cursor, reached numeric, had_written boolean, clock timestamptz,
  per_tenant int default null
) returns pgaq_private.cursor language plpgsql as $$
declare
  -- A take that started from a floor and was this slow leaves a better floor behind.
  slow constant interval := interval '5 ms';
  had_cursor constant boolean := pgaq_private.keeps_cursor_for(the_lane);
begin
  if not had_cursor and not pgaq_private.admit_cursor(clock_timestamp() - clock) then
    return c;
  end if;

  if per_tenant is not null then
    c := pgaq_store.set_tenants_aside(the_lane, c, reached, per_tenant, clock);
  end if;
  -- A transaction that has written nothing may not be able to.
  if pgaq_private.has_turn(reached) and txid_current_if_assigned() is not null then
    perform pgaq_store.report_front(the_lane, c, reached, clock);
  end if;

  -- The row at `reached` stays in the ranges. If it has a key, to set that aside would cost each
  -- later take a lookup.
  c := pgaq_store.trim(the_lane, c, reached, clock);
  perform pgaq_private.keep_cursor(the_lane, c, reached, had_written);

  if pgaq_private.cursor_is_from_floor(c.started_at, clock) and clock_timestamp() > clock + slow
  then
    -- If there is a private floor, the cursor came from it and must not be shared.
    if not pgaq_private.drop_private_floor(the_lane) then
      perform pgaq_private.raise_floor(the_lane, c);
    end if;
    -- A connection that had a cursor here before may have lost it by a rollback, and do so again.
    -- A transaction that had written may have taken rows that its rollback would bring back.
    if had_cursor and not had_written then
      perform pgaq_private.save_private_floor(the_lane, c);
    end if;
  end if;
  return c;
end $$;
