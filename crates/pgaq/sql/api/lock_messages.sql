create or replace function pgaq.lock_messages(
  queue text,
  batch_size int default 1,
  consumer text default null,
  wait interval default '0',
  correlation text default null,
  id bigint default null,
  condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  locked pgaq.message[];
begin
  perform pgaq_gate.check_limit(
    queue, 'the number of messages to lock', batch_size, 'locks_in_a_batch');
  locked :=
    pgaq_gate.receive(queue, 'lock', batch_size, consumer, wait, correlation, id, condition, null);
  return query select * from unnest(locked);
end $$;

comment on function pgaq.lock_messages is $doc$
Keeps messages from other consumers until the transaction ends. That is no attempt.

The same transaction can go on to dequeue them. The parameters are those of `dequeue`, and
`batch_size` is at most `locks_in_a_batch` in `limits()`. A ring refuses it with AQ016.
$doc$;
