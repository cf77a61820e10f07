-- The short way out: the commonest dequeue in one statement. It takes the first free message, if
-- that lies in the connection's window and its row shows all its failures. Otherwise it gives
-- null, and pgaq_store.take decides.
--
-- The check of the window and the scan share a snapshot here, so nothing can commit between them.
-- Whether a marked row is held or has failed shows only when it is locked. So the first row may be
-- locked and not removed; then the result is a message that has only its id.
--
-- A caller that has looked at the window's rows before `first_pos` can have them passed over.
create or replace function pgaq_store.take_next(
  table_id int, the_lane int, max_attempts int, w pgaq_private.window, queue_id int,
  history interval, first_pos numeric default null
) returns pgaq.message[] language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  taken pgaq.message[];
  its_tenant text;
  its_max_attempts int;
begin
  if (w.until > date_part('epoch', clock)) is not true then
    return null;
  end if;

  delete from pgaq_store.deliveries d where ctid = (
    select case
      when pgaq_private.is_plain_row(xmax, leased_until, txid, failures,
        pgaq_private.attempts_allowed(max_attempts, own_max_attempts, died_in => null))
      then ctid end
    from pgaq_store.deliveries
    where lane = the_lane and pos >= coalesce(first_pos, w.low) and pos < w.high
      and pgaq_private.is_available(due, expires_at, clock)
      -- The window holds if no old transaction has ended, and no new one has put a row before it.
      and pg_current_snapshot()::text like w.still_running
      and not exists (
        select from pgaq_store.deliveries
        where track = the_lane and (pos < w.low or gated) and txid between w.since
          and greatest(txid_snapshot_xmax(txid_current_snapshot()), txid_current_if_assigned()))
    order by pos limit 1 for update skip locked)
  returning array[
    pgaq_store.message(d, d.payload, d.bytes, d.headers, d.failures + 1, false, null)],
    d.tenant, d.own_max_attempts
  into taken, its_tenant, its_max_attempts;

  if found and history = interval '0' then
    return taken;
  elsif found then
    return pgaq_private.record_dequeued(
      queue_id, history, taken[1], its_tenant, its_max_attempts, clock);
  end if;
  return pgaq_store.left_locked(the_lane, w, clock);
end $$;

-- The row that take_next has locked and not removed, if any, as a message that has only its id.
-- The rows before it were held by others, so the search ends at the first that is not marked.
create or replace function pgaq_store.left_locked(
  the_lane int, w pgaq_private.window, clock timestamptz
) returns pgaq.message[] language plpgsql as $$
declare
  first record;
begin
  if txid_current_if_assigned() is null then
    return null;  -- A transaction that has locked a row has an id.
  end if;
  select id, pgaq_private.is_own_mark(xmax) as is_own into first from pgaq_store.deliveries
  where lane = the_lane and pos >= w.low and pos < w.high
    and pgaq_private.is_available(due, expires_at, clock)
    and (pgaq_private.is_own_mark(xmax) or not pgaq_private.is_marked(xmax))
  order by pos limit 1;
  return case when first.is_own
    then array[jsonb_populate_record(null::pgaq.message, jsonb_build_object('id', first.id))] end;
end $$;
