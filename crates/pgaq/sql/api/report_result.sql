create or replace function pgaq.report_result(
  queue text, id bigint, result jsonb, consumer text default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  attempt int;
begin
  if q.history = interval '0' then
    return;
  end if;
  perform pgaq_private.check_report(queue, result);

  select h.attempt into attempt from pgaq_private.history_of(array[id]) h
  where h.queue_id = q.id and h.consumer is not distinct from c.name and h.event = 'processed'
    and h.pid = pg_backend_pid() and h.at >= transaction_timestamp();
  if found then
    perform pgaq_private.record_event(q, c.name, id, 'result', attempt, value => result);
  elsif transaction_timestamp() + q.history > clock_timestamp() then  -- Or else it is forgotten.
    raise exception 'queue "%": this transaction has not dequeued message %', queue, id
      using errcode = 'AQ006',
        hint = 'Call it before the dequeue is committed. After hold or lease, give ack the result.';
  end if;
end $$;

comment on function pgaq.report_result is $doc$
Stores the result of a message that this transaction has taken with `dequeue`, for `job` to show.

The time of the call becomes the job's `finished_at`. A result has the limits of a payload, and a
queue without `history` drops it. Any other message raises AQ006. It needs the `dequeue` right.
$doc$;
