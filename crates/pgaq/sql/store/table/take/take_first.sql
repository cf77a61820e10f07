-- take_next for a connection that has no cursor for this lane. To make one would double the cost of
-- a new connection's first dequeue, which is often its only one. So it uses the window of the
-- lane's floor, and an empty cursor asks pgaq_store.take for a real one the next time.
--
-- A connection that has too many lanes for one more cursor has the whole lane as its window, until
-- that is slow.
create or replace function pgaq_store.take_first(
  table_id int, the_lane int, max_attempts int, queue_id int, history interval
) returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  w pgaq_private.window;
  taken pgaq.message[];
begin
  -- 1. Choose the window. The short way knows nothing of keys, dependencies or notes.
  if not pgaq_private.has_many_cursors() then
    w := pgaq_private.window_of_floor(the_lane, clock);
    if w.until is null then
      return null;
    end if;
  else
    perform from pgaq_store.deliveries where track = the_lane and gated order by id limit 1;
    w := case when not found then row(
      'infinity'::float8, lower(pgaq_private.all_positions()), upper(pgaq_private.all_positions()),
      txid_snapshot_xmin(txid_current_snapshot()), null::bigint, '%'::text
    )::pgaq_private.window end;
  end if;

  -- 2. Take the message.
  if pgaq_private.slots_in_use() = 0 or (pgaq_private.notes_of(the_lane)).room is null then
    taken := pgaq_store.take_next(table_id, the_lane, max_attempts, w, queue_id, history);
  end if;
  if pgaq_private.admit_cursor(clock_timestamp() - clock) then
    perform pgaq_private.save_cursor(the_lane, null, null, had_written => false);
  end if;
  return taken;
end $$;
