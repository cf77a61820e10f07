-- Saves a cursor in the connection, with the window that goes with it.
create or replace function pgaq_private.keep_cursor(
  lane int, c pgaq_private.cursor, reached numeric, had_written boolean
) returns void language plpgsql as $$
declare
  earlier constant pgaq_private.window :=
    nullif(pgaq_private.saved_window(lane), '')::pgaq_private.window;
begin
  -- Every dequeue parses the saved cursor, so the list of sleeping keys stays in the floor.
  c.keys := pgaq_private.with_hint(c.keys, 'sleeping', null);
  perform pgaq_private.save_cursor(
    lane, c, pgaq_private.window_of(c, earlier, reached), had_written);
end $$;
