create or replace function pgaq.open_worker(
  queue text, consumer text default null, out channel text, out is_ring boolean, out warning text
) language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  -- A daemon that runs reports many times within this.
  longest_silence constant interval := interval '1 minute';
begin
  perform pgaq_private.consumer_named(q, consumer);
  if not q.dequeue_enabled then
    perform pgaq_private.refuse_stopped(q, 'dequeue');
  end if;
  channel := pgaq_private.channel_of(q.id);
  is_ring := pgaq_private.is_ring(q);

  if exists (select from pgaq_private.schedules s where s.queue_id = q.id and s.enabled)
    and not exists (select from pgaq.daemons where seen_at > clock_timestamp() - longest_silence)
  then
    warning := format(
      'queue "%s" has schedules, but no daemon is running to fire them: start `pgaq run`', queue);
  end if;
end $$;

comment on function pgaq.open_worker is $doc$
For a worker that starts: checks that it can read the queue, and tells it what it needs to know.

`channel` is the one to listen on, and `is_ring` says that the queue gives no receipts. `warning` is
a sentence for the worker's log, or null. It says that the queue has schedules and no daemon runs.

It raises what a dequeue would, and needs the `dequeue` right.
$doc$;
