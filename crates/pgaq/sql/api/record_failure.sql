create or replace function pgaq.record_failure(
  queue text, id bigint, error text, consumer text default null, attempt int default null,
  started_at timestamptz default null
) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
begin
  if id is null then
    raise exception 'queue "%": the message''s id is null', queue
      using errcode = 'AQ006', hint = 'Pass the id that dequeue gave.';
  end if;
  perform pgaq_private.note_failure(q.id, consumer, id, error);
  if q.history > interval '0' then
    perform pgaq_private.record_rollback(q, consumer, id, error, attempt, started_at);
  end if;
  if pgaq_private.is_ring(q) then
    perform pgaq_private.collect_ring_dead(q);
  else
    perform pgaq_store.store_failures(q, c.lane, pgaq_store.positions_of(q, c.lane, array[id]),
      only_dead => false, at_once => true);
  end if;
end $$;

comment on function pgaq.record_failure is $doc$
Stores why an attempt failed. Call it after the rollback, in a transaction that commits.

The rollback itself counts the attempt. This call makes the count safe from a crash of the server,
starts the retry delay, and moves the message to its exception queue if that was its last attempt.
`dead_letters`, `messages` and `errors` show the text.

`attempt` and `started_at` are for `job_attempts`: the message's `attempt`, and when it was taken.
Without `attempt`, the error counts for the last attempt that has failed.

It needs the `dequeue` right.
$doc$;
