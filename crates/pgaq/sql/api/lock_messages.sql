create or replace function pgaq.lock_messages(
  queue text, batch_size int default 1, consumer text default null, wait interval default '0',
  correlation text default null, id bigint default null, condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  locked pgaq.message[];
begin
  -- Each needs a slot of its own to say that its mark is no failure; see pgaq_private.slot.
  perform pgaq_gate.check_limit(queue, 'the number of messages to lock', batch_size, 'locks_in_a_batch');
  locked := pgaq_gate.receive(queue, 'lock', batch_size, consumer, wait, correlation, id, condition, null);
  return query select * from unnest(locked);
end $$;
comment on function pgaq.lock_messages is 'Keeps messages from other consumers until the transaction ends; that is no attempt';
