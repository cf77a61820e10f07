create or replace function pgaq.take_jobs(
  queue text, batch_size int default 1, consumer text default null, lease interval default null
) returns table (
  id bigint, payload jsonb, attempt int, priority int, correlation text, headers jsonb,
  enqueued_at timestamptz, original_id bigint, original_queue text, key text, bytes bytea,
  ready_at timestamptz, expires_at timestamptz, group_id bigint, exception_queue text, receipt text,
  wait_seconds float8, next_batch_size int, throttled boolean
) language plpgsql rows 10 security definer set search_path = pg_catalog, pg_temp as $$
declare
  -- The calls below count as the owner's, which is safe because this checks the caller's right.
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  in_ring constant boolean := pgaq_private.is_ring(q);
  mode constant text := case
    when lease is not null then 'lease' when in_ring then 'remove' else 'hold'
  end;
  taken pgaq.message[];
  c pgaq_private.consumers;
  wait interval;
begin
  -- 1. Take the messages.
  if mode = 'hold' and batch_size > 1 then
    select * into taken, next_batch_size from pgaq_private.hold_batch(q, batch_size, consumer);
  else
    taken := pgaq_gate.take(queue, mode, batch_size, consumer, null, null, lease);
  end if;
  if getdatabaseencoding() <> 'UTF8' and mode <> 'remove' then
    taken := pgaq_private.fail_illegible(queue, taken);
  end if;

  -- 2. If there are none, say when to look again.
  if coalesce(cardinality(taken), 0) = 0 then
    c := pgaq_private.consumer_named(q, consumer);
    wait := pgaq_private.throttled_for(q, c);
    throttled := wait is not null;
    wait_seconds := case
      when throttled then date_part('epoch', wait)
      when taken is not null then 0  -- Some were taken, and given back.
      else date_part('epoch', pgaq_private.time_until_message(q, c, in_ring))
    end;
    return next;
    return;
  end if;

  if mode <> 'lease' then
    perform pgaq_private.watch_client();
  end if;
  return query select *, null::float8, null::int, false from unnest(taken);
end $$;

comment on function pgaq.take_jobs is $doc$
For a worker: takes messages as `hold` does, or with `lease` as the function of that name does.

It returns the columns of a message. From a ring it dequeues, and `receipt` is null. Give every
other message its outcome with `finish_jobs`.

If there is nothing to do, it returns one row whose `id` is null. Commit, and call again after
`wait_seconds`, or at a notification. Null there means that no message is in sight. If that row has
a `next_batch_size`, pass it as `batch_size` in the next call. That is how a message's last attempt
is made alone, so that one which kills its worker takes no others with it.

`throttled` says that a pause or the rate limit is the cause, so that a new message is no reason to
call sooner.

It needs the `dequeue` right. [Writing a worker](clients.md) shows its use.
$doc$;
