create or replace function pgaq.retry_now(queue text, consumer text default null)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  most constant int := 1000;
  q constant pgaq_private.queues := pgaq_gate.open_for_one_message(queue, 'expedite');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  messages bigint;
  notices bigint;
begin
  select count(*) filter (where pgaq_store.make_due(q, c.lane, id)) into messages
  from unnest(pgaq_store.awaiting_retry(q, c.lane, most)) id;

  update pgaq_private.callback_notices set again_at = clock_timestamp() where ctid = any(array(
    select n.ctid from pgaq_private.callback_notices n
      join pgaq_private.callbacks cb on cb.id = n.callback_id
    where cb.queue_id = q.id and cb.consumer_id is not distinct from c.id
      and n.again_at > clock_timestamp()
    limit most for no key update of n skip locked));
  get diagnostics notices = row_count;

  perform pgaq_private.wake(q.id);
  return messages + notices;
end $$;

comment on function pgaq.retry_now is $doc$
Ends the wait of a consumer's messages that have failed and are to be retried.

That includes the failed calls of a `notify` callback. A message that has not been tried keeps its
delay. Returns how many are now due. One call takes the 1,000 that are due first.

Needs the `dequeue` or the `manage` right. A ring refuses it with AQ016.
$doc$;
