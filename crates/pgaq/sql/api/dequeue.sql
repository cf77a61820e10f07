create or replace function pgaq.dequeue(
  queue text,
  batch_size int default 1,
  consumer text default null,
  wait interval default '0',
  correlation text default null,
  id bigint default null,
  condition text default null
) returns setof pgaq.message language plpgsql rows 10 as $$
declare
  taken pgaq.message[];
  m pgaq.message;
begin
  if batch_size = 1 and num_nonnulls(consumer, correlation, id, condition, nullif(wait, '0')) = 0
  then
    taken := pgaq_gate.dequeue_plain(queue);
  end if;
  if taken is null then
    taken := coalesce(case
      when condition is null and wait = interval '0'
        then pgaq_gate.take(queue, 'remove', batch_size, consumer, id, correlation, null)
      else pgaq_gate.receive(
        queue, 'remove', batch_size, consumer, wait, correlation, id, condition, null)
    end, '{}');
  end if;

  -- A query costs a third as much for each row as the loop does, but as much as 20 rows to start.
  if cardinality(taken) > 20 then
    return query select * from unnest(taken);
    return;
  end if;
  foreach m in array taken loop
    return next m;
  end loop;
end $$;

comment on function pgaq.dequeue is $doc$
Takes the first ready messages in the caller's transaction. Commit, and they are done. Roll back or
disconnect, and that was a failed attempt.

Under autocommit a dequeue is final, so call it in the transaction that stores the result.

- `batch_size` is the most to take. A batch also ends with the message that takes it past
  `batch_bytes` in `limits()`.
- `consumer` names the subscriber, on a queue with several consumers.
- `wait` is how long to wait for a first message. It needs READ COMMITTED, or raises AQ018.
- `correlation` is a LIKE pattern, `id` picks one message, and `condition` is a SQL expression over
  the message's columns, run with the caller's rights.

It needs the `dequeue` right. A queue that is stopped for dequeue raises AQ004.
$doc$;
