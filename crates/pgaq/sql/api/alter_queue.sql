create or replace function pgaq.alter_queue(
  name text,
  max_attempts int default null,
  retry_delay interval default null,
  retention interval default null,
  exception_queue text default null,
  retry_backoff float8 default null,
  max_retry_delay interval default null,
  hold_limit interval default null,
  discard_unrouted boolean default null,
  dedup_window interval default null,
  comment text default null,
  reset text[] default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  -- The new values, by the column of pgaq_private.queues that each is for.
  changes jsonb;
begin
  -- 1. Check the settings that are given.
  perform pgaq_private.check_settings(name, max_attempts, retry_delay, retention, retry_backoff,
    max_retry_delay, hold_limit, dedup_window);
  if q.kind = 'exception' and num_nonnulls(max_attempts, exception_queue) > 0 then
    raise exception 'messages do not die in exception queue "%"', name
      using errcode = 'AQ016', hint = 'It has no max_attempts and no exception_queue.';
  elsif pgaq_private.is_ring(q) and greatest(retry_delay, retention) > interval '0' then
    perform pgaq_private.refuse_on_ring(
      name, case when retention > interval '0' then 'retention' else 'retry_delay' end);
  end if;

  -- 2. A setting that is given wins over one that is reset.
  changes := pgaq_private.settings_reset(q, reset) || jsonb_strip_nulls(jsonb_build_object(
    'max_attempts', max_attempts,
    'retry_delay', retry_delay,
    'retention', retention,
    'exception_queue_id', pgaq_private.exception_queue_named(q, exception_queue),
    'retry_backoff', retry_backoff,
    'max_retry_delay', max_retry_delay,
    'hold_limit', hold_limit,
    'discard_unrouted', discard_unrouted,
    'dedup_window', dedup_window,
    'comment', comment));

  -- 3. A call that changes nothing writes nothing, so it can run on every deploy.
  if jsonb_populate_record(q, changes) is distinct from q then
    perform pgaq_private.change_settings(q, changes);
  end if;
end $$;

comment on function pgaq.alter_queue is $doc$
Changes the settings that are given, and puts those named in `reset` back to their defaults.

- `max_attempts`: how many deliveries a message gets before it is dead.
- `retry_delay`: the wait after its first failure.
- `retry_backoff`, `max_retry_delay`: what multiplies the wait after each further failure, from 1 to
  1,000, and the longest that it gets.
- `retention`: how long processed messages stay in `messages`.
- `exception_queue`: where dead messages go, in place of the queue table's exception queue. It must
  have a single consumer and the same payload type, and the caller needs the enqueue right on it.
- `hold_limit`: the server ends a consumer's transaction that hangs for this long; at most 24 days.
- `discard_unrouted`: if true, a message that no subscriber would get is dropped with no error.
- `dedup_window`: how long a `dedup_key` counts.

Needs the manage right. Raises `AQ016` for a setting that this kind of queue does not have.
$doc$;

-- Refuses values that no queue can have. Null passes.
create or replace function pgaq_private.check_settings(
  queue text, max_attempts int, retry_delay interval, retention interval, retry_backoff float8,
  max_retry_delay interval, hold_limit interval, dedup_window interval
) returns void language plpgsql stable as $$
begin
  if max_attempts < 1 then
    raise exception 'queue "%": max_attempts is %', queue, max_attempts
      using errcode = 'AQ006', hint = 'Allow at least one attempt.';
  elsif retry_backoff not between 1 and 1000 then
    raise exception 'queue "%": retry_backoff is %', queue, retry_backoff
      using errcode = 'AQ006', hint = 'It multiplies the delay after each failure: give 1 to 1000.';
  elsif hold_limit > interval '24 days' then  -- PostgreSQL's timeouts are milliseconds in an int
    raise exception 'queue "%": hold_limit is past the limit of 24 days', queue
      using errcode = 'AQ007', hint = 'Leave it out for none.';
  end if;
  perform
    pgaq_gate.check_duration(queue, 'retry_delay', retry_delay),
    pgaq_gate.check_duration(queue, 'max_retry_delay', max_retry_delay),
    pgaq_gate.check_duration(queue, 'retention', retention),
    pgaq_gate.check_duration(queue, 'hold_limit', hold_limit, may_be_zero => false),
    pgaq_gate.check_duration(queue, 'dedup_window', dedup_window, may_be_zero => false);
end $$;

-- The default of each setting that is named, by its column.
create or replace function pgaq_private.settings_reset(q pgaq_private.queues, names text[])
returns jsonb language plpgsql stable as $$
declare
  defaults constant jsonb := pgaq_private.default_settings();
  setting text;
  changes jsonb := '{}'::jsonb;
begin
  foreach setting in array coalesce(names, '{}') loop
    if (defaults ? setting) is not true then
      raise exception 'queue "%" has no setting "%" to reset', q.name, setting
        using errcode = 'AQ006', hint = 'Name a parameter of alter_queue.';
    end if;
    continue when setting = 'max_attempts' and q.kind = 'exception';
    changes := changes || jsonb_build_object(
      replace(setting, 'exception_queue', 'exception_queue_id'), defaults -> setting);
  end loop;
  return changes;
end $$;

-- The id of the named queue, if it can take q's dead messages. A null name gives null.
create or replace function pgaq_private.exception_queue_named(q pgaq_private.queues, name text)
returns int language plpgsql stable strict as $$
declare
  target constant pgaq_private.queues := pgaq_private.open_queue(name, 'enqueue');
begin
  if target.id = q.id or target.kind not in ('queue', 'exception') or target.multiple_consumers
    or target.grouped
  then
    raise exception 'queue "%" cannot be the exception queue of "%"', name, q.name
      using errcode = 'AQ016', hint = 'Name another queue, ungrouped and with a single consumer.';
  elsif target.payload_type <> q.payload_type then
    raise exception 'queue "%" holds %, and its exception queue "%" would hold %',
      q.name, q.payload_type, name, target.payload_type
      using errcode = 'AQ005', hint = 'Name a queue of the same payload type.';
  end if;
  return target.id;
end $$;

create or replace function pgaq_private.change_settings(q pgaq_private.queues, changes jsonb)
returns void language plpgsql as $$
declare
  wanted constant pgaq_private.queues := jsonb_populate_record(q, changes);
  has_new_target constant boolean :=
    wanted.exception_queue_id is distinct from q.exception_queue_id;
begin
  -- 1. Dead is computed from the settings. What is dead by the old ones is moved first, or it would
  -- come back to life, or go to the new exception queue.
  if wanted.max_attempts > q.max_attempts or has_new_target then
    perform pgaq_private.move_dead(q);
  end if;

  -- 2. A queue remembers every exception queue that it has had, where its dead letters may lie.
  if has_new_target and wanted.exception_queue_id is not null then
    update pgaq_private.queues set takes_dead = true
    where id = wanted.exception_queue_id and not takes_dead;
    update pgaq_private.queues
    set named_exception_queue_ids = array_remove(
      named_exception_queue_ids, wanted.exception_queue_id) || wanted.exception_queue_id
    where id = q.id;
  end if;

  -- 3. The changes are applied to the row as it is by now, so that another call's are kept.
  update pgaq_private.queues was
  set (max_attempts, retry_delay, retention, exception_queue_id, retry_backoff, max_retry_delay,
    hold_limit, discard_unrouted, dedup_window, comment) = (
    select max_attempts, retry_delay, retention, exception_queue_id, retry_backoff, max_retry_delay,
      hold_limit, discard_unrouted, dedup_window, comment
    from jsonb_populate_record(was, changes))
  where was.id = q.id;
end $$;
