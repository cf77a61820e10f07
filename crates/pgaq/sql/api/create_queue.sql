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
  comment text default null,
  if_not_exists boolean default false,
  rate_limit int default null,
  rate_period interval default '1 second',
  max_running int default null,
  max_running_per_tenant int default null,
  fair boolean default false,
  retry_jitter float8 default 0,
  history interval default '0'
) returns void language plpgsql as $$
declare
  -- The type's name is looked up out here, on the caller's search path.
  type constant regtype := pgaq_gate.resolve_payload_type(coalesce(payload_type, 'jsonb'));
  is_new boolean;
begin
  is_new := pgaq_gate.add_queue(
    name, multiple_consumers, type, queue_table, by_priority, grouped, if_not_exists);
  if is_new then
    perform pgaq.alter_queue(name, max_attempts, retry_delay, retention, exception_queue,
      retry_backoff, max_retry_delay, hold_limit, discard_unrouted, dedup_window, comment,
      rate_limit => rate_limit, rate_period => rate_period, max_running => max_running,
      max_running_per_tenant => max_running_per_tenant, fair => fair, retry_jitter => retry_jitter,
      history => history);
  end if;
end $$;

comment on function pgaq.create_queue is $doc$
Creates a queue, which is started for enqueue and dequeue.

These are fixed for the queue's life:

- `multiple_consumers`: if true, add consumers with `subscribe`. If false, the queue has one
  consumer, which needs no name and may have any number of workers.
- `payload_type`: `jsonb`, `bytea` or the name of a composite type.
- `queue_table`: where its messages are stored. By default, queues of one type share a table.
- `by_priority`: if false, messages are ordered by enqueue alone.
- `grouped`: if true, all that one transaction enqueued is dequeued together.

`alter_queue` describes the other settings, and changes them. With `if_not_exists`, a queue of this
name is left just as it is, whatever its settings. Only if its payload type has been dropped does
it take the one that is given.

Only the owner of pgaq may call it. Raises `AQ002` if the name is taken, `AQ008` if the queue table
does not exist, and `AQ005` if that table holds another type.
$doc$;

-- Makes the queue with the settings that can never change, and says whether it is new.
create or replace function pgaq_gate.add_queue(
  name text, multiple_consumers boolean, payload_type regtype, queue_table text,
  by_priority boolean, grouped boolean, if_not_exists boolean
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  perform pgaq_private.require_owner('create a queue');
  if if_not_exists and pgaq_private.redeclare(name, 'queue', payload_type) then
    return false;
  end if;
  q := pgaq_private.register_queue(
    name, 'queue', pgaq_private.table_for(queue_table, payload_type), multiple_consumers);
  update pgaq_private.queues
  set by_priority = add_queue.by_priority is not false, grouped = add_queue.grouped is true
  where id = q.id;
  return true;
end $$;
