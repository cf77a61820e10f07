-- The commonest dequeue in one statement: the first free message, if it lies in the connection's
-- window and its row shows all its failures. Otherwise null, and t1_take decides.
--
-- The probe and the scan share a snapshot here, so nothing can commit between them. The only
-- row that is locked and not removed is one that was marked already, whose mark is not read, or that is dead.
-- It is passed on.
create or replace function pgaq_store.take_next(table_id int, the_lane int, max_attempts int, w pgaq_private.window)
returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  taken pgaq.message[];
begin
  if (w.until > date_part('epoch', clock)) is not true then
    return null;
  end if;
  delete from pgaq_store.deliveries d where ctid = (
    select case when clean then tid else pgaq_private.pass_on(id) end from (
      select ctid as tid, id, xmax = '0' and leased_until is null and failures < max_attempts as clean from pgaq_store.deliveries
      where lane = the_lane and pos >= w.low and pos < w.high and coalesce(due <= clock, true) and coalesce(expires_at > clock, true)
        and pg_current_snapshot()::text like w.still_running
        and not exists (
          select from pgaq_store.deliveries where track = the_lane and (pos < w.low or gated)
            and txid between w.since and greatest(txid_snapshot_xmax(txid_current_snapshot()), txid_current_if_assigned()))
      order by pos limit 1 for update skip locked) first)
  returning array[pgaq_store.message(d, d.payload, d.bytes, d.headers, d.failures + 1, false, null)] into taken;
  return taken;
end $$;
