create or replace function pgaq.rerun(id bigint, consumer text default null) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  j constant pgaq_private.job := pgaq_private.finished_job(id, consumer);
  queue constant text := (select q.name from pgaq_private.queues q where q.id = j.queue_id);
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  kept pgaq_private.history;
  copy pgaq.new_message;
begin
  -- 1. Beside a copy, a dead letter would be run a second time by the next redrive.
  perform pgaq_private.consumer_named(q, j.consumer);
  if j.state = 'dead' then
    if pgaq.redrive(queue, array[id], j.consumer) > 0 then
      return id;
    elsif exists (
      select from pgaq_private.stored_jobs(id, q.id) s
      where s.queue_id = q.id and s.consumer is not distinct from j.consumer)
    then
      raise exception 'queue "%": someone else has taken dead letter %', queue, id
        using errcode = 'AQ006', hint = 'It may have been redriven already. Look at pgaq.job.';
    end if;
  end if;

  -- 2. Any other message is enqueued anew.
  select * into kept from pgaq_private.history_of(array[id]) h
  where h.queue_id = q.id and h.consumer is not distinct from j.consumer and h.event = j.state
  order by h.at desc limit 1;
  if not found then
    raise exception 'queue "%": its history does not have message %', queue, id
      using errcode = 'AQ006', hint = 'Give the queue a history with pgaq.alter_queue.';
  end if;
  copy := pgaq.make_message(kept.payload, kept.bytes, kept.priority,
    correlation => kept.correlation, headers => kept.headers, key => kept.key,
    tenant => kept.tenant, max_attempts => kept.max_attempts,
    recipients => case when j.consumer is not null then array[j.consumer] end);
  copy.exception_queue := kept.exception_queue;
  copy.original_id := id;
  copy.original_queue := queue;
  return (pgaq_gate.put(queue, array[copy], null, null, '0', typed => true))[1];
end $$;

comment on function pgaq.rerun is $doc$
Runs a finished message again, and gives the id under which it now waits.

A dead letter is redriven, and keeps its id. Any other message is copied from the queue's `history`,
with `original_id` set. The copy has no delay, expiration or parents, and goes to one `consumer`.
That may be left out if the message had only one, and otherwise raises AQ012.

A message that is unknown or has not finished raises AQ006, and so does a dead letter that someone
else has taken. It needs the `manage` right, and for a copy the `enqueue` right too.
$doc$;

-- The one job that a call means, among those that the caller may see.
create or replace function pgaq_private.finished_job(id bigint, consumer text)
returns pgaq_private.job language plpgsql stable as $$
declare
  named constant pgaq_private.job[] := array(
    select j from pgaq_private.jobs(id) j join pgaq_private.queues q on q.id = j.queue_id
    where pgaq_private.may(q.rights, 'any')
      and (finished_job.consumer is null or j.consumer = finished_job.consumer)
    order by q.takes_dead);
  j constant pgaq_private.job := named[1];
  queue constant text := (select q.name from pgaq_private.queues q where q.id = j.queue_id);
begin
  if queue is null then
    raise exception 'message % is not known%', id, coalesce(' to "' || consumer || '"', '')
      using errcode = 'AQ006', hint = 'A finished message is known for its queue''s history.';
  elsif (named[2]).queue_id = j.queue_id then
    raise exception 'queue "%": message % has several consumers, and none was named', queue, id
      using errcode = 'AQ012', hint = 'Pass consumer => the name of a subscriber.';
  elsif not pgaq_private.is_end(j.state) then
    raise exception 'queue "%": message % has not finished', queue, id
      using errcode = 'AQ006', hint = 'Wait for it with pgaq.wait_for_job, or cancel it.';
  end if;
  return j;
end $$;
