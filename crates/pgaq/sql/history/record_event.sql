-- This connection, as the defaults of the history's columns describe it.
create or replace function pgaq_private.this_worker()
returns pgaq_private.worker language sql stable as $$
  select row(current_setting('application_name'), session_user::text collate "default",
    inet_client_addr(), pg_backend_pid())::pgaq_private.worker
$$;

-- Records an event without reading the message's row. pgaq_store.record_rows is for the others.
create or replace function pgaq_private.record_event(
  q pgaq_private.queues, consumer text, id bigint, event text, attempt int default null,
  why text default null, value jsonb default null, started_at timestamptz default null
) returns void language plpgsql as $$
declare
  segment constant int := pgaq_private.history_segment_for(pgaq_private.kept_for(q.history));
begin
  insert into pgaq_private.history (
    segment, message_id, queue_id, consumer, event, attempt, why, value, started_at)
  values (segment, id, q.id, consumer, event, attempt, why, value, started_at);
end $$;

-- Records a message that the fast path has dequeued, and whose row is gone. It gives the batch
-- of that one message.
create or replace function pgaq_private.record_dequeued(
  queue_id int, history interval, m pgaq.message, tenant text, max_attempts int, clock timestamptz
) returns pgaq.message[] language plpgsql as $$
declare
  segment constant int := pgaq_private.history_segment_for(history);
begin
  insert into pgaq_private.history (
    segment, message_id, queue_id, event, attempt, enqueued_at, started_at, payload, bytes, headers,
    correlation, key, tenant, exception_queue, priority, max_attempts)
  values (
    segment, m.id, queue_id, 'processed', m.attempt, m.enqueued_at, clock, m.payload, m.bytes,
    m.headers, m.correlation, m.key, tenant, m.exception_queue, m.priority, max_attempts);
  return array[m];
end $$;

-- Records an attempt that was rolled back. If the caller does not say which, it is the last that
-- has failed: the next may be under way by now, or have succeeded.
create or replace function pgaq_private.record_rollback(
  q pgaq_private.queues, consumer text, id bigint, error text, attempt int, started_at timestamptz
) returns void language plpgsql as $$
begin
  if attempt is null then
    select j.attempts - (j.state in ('running', 'processed'))::int into attempt
    from pgaq_private.jobs(id) j
    where j.queue_id = q.id and j.consumer is not distinct from record_rollback.consumer;
  end if;
  if attempt > 0 then
    perform pgaq_private.record_event(q, consumer, id, 'failed', attempt,
      why => pgaq_private.error_text(error), started_at => started_at);
  end if;
end $$;
