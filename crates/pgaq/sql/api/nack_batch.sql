create or replace function pgaq.nack_batch(
  queue text,
  receipts text[],
  error text default null,
  action text default 'retry',
  delay interval default null
) returns setof text
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_gate.open_for_receipts(queue);
  outcome constant text := case action when 'give_up' then 'given_up' else action end;
begin
  perform pgaq_gate.check_duration(queue, 'delay', delay);
  if action is null or action not in ('retry', 'snooze', 'give_up') then
    raise exception 'queue "%": "%" is not an action', queue, action
      using errcode = 'AQ006', hint = 'Use retry, snooze or give_up.';
  elsif action = 'give_up' and q.kind = 'exception' then
    raise exception 'messages do not die in exception queue "%"', queue
      using errcode = 'AQ016', hint = 'To be rid of one, ack it.';
  end if;
  return query select unnest(pgaq_private.checked_receipts(q, receipts, array(
    select unnest(pgaq_store.give_back(q, l.lane, l.batch, error, outcome, delay))
    from pgaq_private.by_lane(q, receipts) l)));
end $$;

comment on function pgaq.nack_batch is $doc$
Gives back several leased or held messages, as `nack` does one.

It returns the receipts that were still valid.
$doc$;
