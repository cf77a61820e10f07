create or replace function pgaq.lease(
  queue text,
  duration interval,
  batch_size int default 1,
  consumer text default null,
  wait interval default '0',
  correlation text default null,
  id bigint default null,
  condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  leased constant pgaq.message[] := pgaq_gate.receive(
    queue, 'lease', batch_size, consumer, wait, correlation, id, condition, duration);
begin
  return query select * from unnest(leased);
end $$;

comment on function pgaq.lease is $doc$
Takes messages for a time, so that a long job needs no open transaction.

Commit the call, do the job, and call `ack` or `nack` with the message's receipt. `extend` gives
more time. A lease that runs out is a failed attempt, so a leased job can run twice. The other
parameters are those of `dequeue`. A ring refuses it with AQ016.
$doc$;
