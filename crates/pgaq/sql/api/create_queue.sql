create or replace function pgaq.create_queue(
  name text,
  multiple_consumers boolean default false,
  payload_type text default 'jsonb',
  queue_table text default null,
  max_attempts int default 6,
  retry_delay interval default '0',
  retention interval default '0',
  exception_queue text default null,
  retry_backoff float8 default 1,
  max_retry_delay interval default '1 hour',
  hold_limit interval default null,
  by_priority boolean default true,
  discard_unrouted boolean default false,
  dedup_window interval default '1 hour',
  grouped boolean default false,
  comment text default null
) returns void language sql as $$
  select pgaq_gate.create_queue(
    name, multiple_consumers, pgaq_gate.resolve_payload_type(coalesce(payload_type, 'jsonb')), queue_table, by_priority, grouped);
  select pgaq.alter_queue(name, max_attempts, retry_delay, retention, exception_queue, retry_backoff, max_retry_delay,
    hold_limit, discard_unrouted, dedup_window, comment);
$$;
comment on function pgaq.create_queue is 'Creates a queue, started';

create or replace function pgaq_gate.create_queue(
  name text, multiple_consumers boolean, payload_type regtype, queue_table text, by_priority boolean, grouped boolean
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  perform pgaq_private.require_owner('create a queue');
  q := pgaq_private.register_queue(name, 'queue', pgaq_private.table_for(queue_table, payload_type), multiple_consumers);
  update pgaq_private.queues
  set by_priority = create_queue.by_priority is not false, grouped = create_queue.grouped is true where id = q.id;
end $$;
