-- A route moves each message to another database exactly once.
--
-- The simple way is to commit the enqueue there and then the dequeue here. A crash between the two
-- sends the message again, and with the commits swapped it is lost. Two-phase commit would close
-- that gap, but most servers have it switched off.
--
-- So the destination keeps a *handover record* for each route, written in the transaction that
-- enqueues, and the source keeps its own *progress*. A daemon moves a *batch*, which is one or more
-- *parcels* of messages, in three steps:
--
--   1. At the source it locks the route and reads:  lock_route, read_route.
--   2. At the destination it checks that the record agrees with the progress, enqueues, records
--      the batch under a fresh token, and commits:  lock_handover, accept_parcel, sign_handover.
--   3. At the source it removes the messages, stores that token, and commits:
--      clear_route, advance_route.
--
-- Between the two commits the batch is *in doubt*: the source cannot tell whether it arrived.
-- If step 3 is lost, the next check finds the record one batch ahead, and recover_route finishes
-- the batch. Any other difference means that an end was restored: the route has *diverged*, and
-- moves nothing until resync_route. Inside one database a batch is a single transaction.

-- Prepares a transaction at either end of a handover: it is durable before the other end hears of
-- it, and a daemon that hangs or vanishes lets go of its locks.
create or replace function pgaq_private.begin_handover()
returns void language plpgsql as $$
declare
  longest_silence constant text := '1min';  -- far longer than a healthy batch takes
begin
  -- Each end must read what was committed while it waited for its lock.
  if not pgaq_private.reads_committed() then
    raise exception 'a route''s batch needs READ COMMITTED'
      using errcode = 'invalid_transaction_state', hint = 'Leave the moving to `pgaq run`.';
  end if;
  if current_setting('synchronous_commit') in ('off', 'local') then
    perform set_config('synchronous_commit', 'on', true);
  end if;
  perform set_config('idle_in_transaction_session_timeout', longest_silence, true);
end $$;
