-- The simple way to find a lane's first message is ORDER BY pos LIMIT 1. That walks every index
-- entry that vacuum has not removed, and every message that is not yet due. To remember the last
-- position instead would lose messages that commit late, or come back by a rollback.
--
-- A cursor is a statement about where the live rows are, which stays true whoever uses it next. Its
-- fields are described with its type, and in queues/cursor/hints.sql. A take
--
--   1. opens it, from the connection or else from the lane's floor (this file),
--   2. adds what has been committed or has come due since (catch_up.sql),
--   3. searches only its ranges (../take/ranges_to_search.sql), and
--   4. now and then trims what it has passed, and keeps the result (renew_cursor.sql).

-- The cursor with which a take starts, caught up to `clock`.
create or replace function pgaq_store.open_cursor(
  the_lane int, only_id bigint, pattern text, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  c pgaq_private.cursor := pgaq_private.saved_cursor(the_lane);
begin
  if only_id is not null or pattern is not null then
    return pgaq_store.open_selective_cursor(the_lane, only_id, pattern, clock);
  elsif pgaq_private.cursor_must_restart(c, clock) then
    c := pgaq_private.starting_floor(the_lane, c);
    c.started_at := extract(epoch from clock);
  end if;
  return pgaq_store.catch_up(the_lane, c, clock);
end $$;
