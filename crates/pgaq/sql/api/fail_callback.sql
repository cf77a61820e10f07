create or replace function pgaq.fail_callback(id int, message_id bigint, error text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  own constant record := pgaq_private.own_callback(id);
  told_in int;
  receipt text;
begin
  if own.queue is null then
    return;
  end if;
  update pgaq_private.callback_notices n set again_at = clock_timestamp() + interval '1 second'
  where n.callback_id = id and n.message_id = fail_callback.message_id returning n.attempt into told_in;

  -- A 'notify' callback that failed before it dequeued has left no mark, so it is charged here.
  if told_in is not null and told_in = ((pgaq_gate.look(own.queue, 1, own.consumer, message_id, null, null, null))[1]).attempt then
    receipt := ((pgaq_gate.take(own.queue, 'hold', 1, own.consumer, message_id, null, null))[1]).receipt;
  end if;
  if receipt is null then
    perform pgaq.record_failure(own.queue, message_id, error, own.consumer);
  else
    perform pgaq.nack(own.queue, receipt, error);
  end if;
end $$;
comment on function pgaq.fail_callback is 'For the daemon: records that a call failed, as one attempt';
