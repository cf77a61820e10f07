-- A take reads a row's mark and then locks the row. Takes that race for one row queue up for its
-- page in between, for so long that another's whole attempt can pass unseen. In an outage that
-- would give one message in two hundred an extra attempt. So there a take of one message first
-- claims its row by an advisory lock, which lasts as long as its attempt.
--
-- This gives the position of the first row that nobody holds or has claimed, if there is one.
create or replace function pgaq_store.claim_first_row(
  the_lane int, ranges nummultirange, clock timestamptz
) returns nummultirange language plpgsql as $$
declare
  -- Rows are claimed and not yet held for a moment only, so few will do.
  rows_to_try constant int := 8;
  candidate numeric;
begin
  for candidate in
    select d.pos from unnest(ranges) r, lateral (
      select pos from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r)
        and pgaq_private.is_available(due, expires_at, clock) and not pgaq_private.is_held(xmax)
      order by pos limit rows_to_try) d
    limit rows_to_try
  loop
    if pg_try_advisory_xact_lock(pgaq_private.row_claim(the_lane, candidate)) then
      return pgaq_private.from_to(candidate, candidate);
    end if;
  end loop;
  return '{}'::nummultirange;
end $$;
