-- take_next for a connection that has too many lanes to keep a cursor for this one: its window is
-- the whole lane. Once that is slow, an empty cursor asks pgaq_store.take for a real one.
create or replace function pgaq_store.take_first(
  table_id int, the_lane int, max_attempts int, queue_id int, history interval
) returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  whole_lane constant pgaq_private.window := row(
    'infinity'::float8, lower(pgaq_private.all_positions()), upper(pgaq_private.all_positions()),
    txid_snapshot_xmin(txid_current_snapshot()), null::bigint, '%'::text);
  taken pgaq.message[];
begin
  -- The short way knows nothing of keys, dependencies or notes.
  perform from pgaq_store.deliveries where track = the_lane and gated order by id limit 1;
  if not found
    and (pgaq_private.slots_in_use() = 0 or (pgaq_private.notes_of(the_lane)).room is null)
  then
    taken := pgaq_store.take_next(table_id, the_lane, max_attempts, whole_lane, queue_id, history);
  end if;
  if pgaq_private.admit_cursor(clock_timestamp() - clock) then
    perform pgaq_private.save_cursor(the_lane, null, null, had_written => false);
  end if;
  return taken;
end $$;
