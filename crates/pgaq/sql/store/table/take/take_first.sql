-- t1_take_next for a connection that has too many lanes to keep a cursor for this one: its window
-- is the whole lane. Once that is slow, empty settings ask t1_take for a cursor.
create or replace function pgaq_store.take_first(table_id int, the_lane int, max_attempts int)
returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  since constant bigint := txid_snapshot_xmin(txid_current_snapshot());
  taken pgaq.message[];
begin
  perform from pgaq_store.deliveries where track = the_lane and gated order by id limit 1;
  if not found then
    taken := pgaq_store.take_next(table_id, the_lane, max_attempts, row('infinity', -1e30, 1e30, since, null, '%'));
  end if;
  if pgaq_private.admit_cursor(clock_timestamp() - clock) then
    perform set_config('pgaq.cursor_' || the_lane, '', false), set_config('pgaq.window_' || the_lane, '', false);
  end if;
  return taken;
end $$;
