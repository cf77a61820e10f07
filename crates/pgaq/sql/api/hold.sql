create or replace function pgaq.hold(
  queue text,
  batch_size int default 1,
  consumer text default null,
  wait interval default '0',
  correlation text default null,
  id bigint default null,
  condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  held constant pgaq.message[] :=
    pgaq_gate.receive(queue, 'hold', batch_size, consumer, wait, correlation, id, condition, null);
begin
  return query select * from unnest(held);
end $$;

comment on function pgaq.hold is $doc$
Starts an attempt at messages without removing them, so that each can have its own outcome.

Call `ack` or `nack` with each message's receipt in the same transaction. A message that gets
neither, or whose transaction rolls back, has failed an attempt. The parameters are those of
`dequeue`. A ring refuses it with AQ016.
$doc$;
