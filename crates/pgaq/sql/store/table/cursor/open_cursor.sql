-- The cursor with which a take starts, caught up to `clock`.
create or replace function pgaq_store.open_cursor(
  the_lane int, only_id bigint, pattern text, clock timestamptz
) returns pgaq_private.cursor language plpgsql as $$
declare
  c pgaq_private.cursor := pgaq_private.saved_cursor(the_lane);
begin
  if only_id is not null or pgaq_private.is_literal(pattern) then
    c := null;  -- An index leads to these messages, so a cursor that assumes nothing will do.
  elsif pgaq_private.cursor_has_lapsed(c.started_at, clock) then
    c := pgaq_private.floor_of(the_lane);
    c.started_at := extract(epoch from clock);
  end if;
  return pgaq_store.catch_up(the_lane, c, clock);
end $$;
