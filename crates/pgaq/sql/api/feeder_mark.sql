create or replace function pgaq.feeder_mark(queue text, source text) returns bigint
language sql as $$
  -- A null source would list every feeder, and none has the empty name.
  select source_seq from pgaq.feeder_marks(queue, coalesce(feeder_mark.source, ''))
$$;

comment on function pgaq.feeder_mark is $doc$
Gives the last `source_seq` that a feeder has committed, or null if it has committed none.

A feeder is a producer that passes `source` and `source_seq` to `enqueue`. After a restart it goes
on from the next number. Needs any right on the queue.
$doc$;
