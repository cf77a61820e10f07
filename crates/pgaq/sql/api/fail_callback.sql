create or replace function pgaq.fail_callback(id int, message_id bigint, error text)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  -- Without a pause, a message that cannot be charged just now would be told of in a tight loop.
  pause constant interval := interval '1 second';
  own constant record := pgaq_private.own_callback(id);
  attempt_told int;
  seen pgaq.message[];
  held pgaq.message[];
begin
  if own.queue is null then
    return;
  end if;

  -- 1. A 'notify' callback is to be told again.
  update pgaq_private.callback_notices n set again_at = clock_timestamp() + pause
  where n.callback_id = id and n.message_id = fail_callback.message_id
  returning n.attempt into attempt_told;

  -- 2. If it failed before it dequeued the message, nothing has counted that attempt yet.
  if attempt_told is not null then
    seen := pgaq_gate.look(own.queue, 1, own.consumer, message_id, null, null, null);
    if (seen[1]).attempt = attempt_told then
      held := pgaq_gate.take(own.queue, 'hold', 1, own.consumer, message_id, null, null);
    end if;
  end if;

  -- 3. A nack counts the attempt and records the error. After a rollback only the error is missing.
  -- The look is one attempt behind while housekeeping stores a failure, so the hold decides.
  if (held[1]).receipt is null then
    perform pgaq.record_failure(own.queue, message_id, error, own.consumer);
  else
    perform pgaq.nack(own.queue, (held[1]).receipt, error,
      case when (held[1]).attempt = attempt_told then 'retry' else 'snooze' end);
  end if;
end $$;

comment on function pgaq.fail_callback is $doc$
For the daemon: records that a callback's call failed, as one attempt at its message.

Does nothing unless the caller is the callback's registrar. Needs the `dequeue` right.
$doc$;
