-- The short way out: the commonest dequeue in one statement. It takes the first free message, if
-- that lies in the connection's window and its row shows all its failures. Otherwise it gives
-- null, and pgaq_store.take decides.
--
-- The check of the window and the scan share a snapshot here, so nothing can commit between them.
-- Whether a marked row is held or has failed shows only when it is locked. So the first row may be
-- locked and not removed; then the result is a message that has only its id.
create or replace function pgaq_store.take_next(
  table_id int, the_lane int, max_attempts int, w pgaq_private.window
) returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  first record;
  taken pgaq.message[];
begin
  if (w.until > date_part('epoch', clock)) is not true then
    return null;
  end if;

  select ctid, id,
    not pgaq_private.may_have_failed(xmax, leased_until) and failures < max_attempts
      and (failures = 0 or not pgaq_private.is_own_copy(txid, failures, txid_current_if_assigned()))
      as is_plain
  into first from pgaq_store.deliveries
  where lane = the_lane and pos >= w.low and pos < w.high
    and pgaq_private.is_available(due, expires_at, clock)
    -- The window holds if no old transaction has ended, and no new one has put a row before it.
    and pg_current_snapshot()::text like w.still_running
    and not exists (
      select from pgaq_store.deliveries
      where track = the_lane and (pos < w.low or gated) and txid between w.since
        and greatest(txid_snapshot_xmax(txid_current_snapshot()), txid_current_if_assigned()))
  order by pos limit 1 for update skip locked;

  if first.is_plain then
    delete from pgaq_store.deliveries d where ctid = first.ctid
    returning array[
      pgaq_store.message(d, d.payload, d.bytes, d.headers, d.failures + 1, false, null)]
    into taken;
  elsif found then
    taken := array[jsonb_populate_record(null::pgaq.message, jsonb_build_object('id', first.id))];
  end if;
  return taken;
end $$;
