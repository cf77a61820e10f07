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
  reset text[] default null,
  rate_limit int default null,
  rate_period interval default null,
  max_running int default null,
  max_running_per_tenant int default null,
  fair boolean default null,
  retry_jitter float8 default null,
  history interval default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  -- The new values, by the column of pgaq_private.queues that each is for.
  changes jsonb;
  wanted pgaq_private.queues;
begin
  if q.kind = 'exception' and num_nonnulls(max_attempts, exception_queue) > 0 then
    raise exception 'messages do not die in exception queue "%"', name
      using errcode = 'AQ016', hint = 'It has no max_attempts and no exception_queue.';
  end if;

  -- 1. A setting that is given wins over one that is reset.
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
    'comment', comment,
    'rate_limit', rate_limit,
    'rate_period', rate_period,
    'max_running', max_running,
    'max_running_per_tenant', max_running_per_tenant,
    'fair', fair,
    'retry_jitter', retry_jitter,
    'history', history));

  -- 2. Check the queue as it would be.
  wanted := jsonb_populate_record(q, changes);
  perform pgaq_private.check_settings(wanted);
  if pgaq_private.is_ring(q) then
    perform pgaq_private.check_ring_settings(wanted);
  end if;

  -- 3. A call that changes nothing writes nothing, so it can run on every deploy.
  if wanted is distinct from q then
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
- `rate_limit`, `rate_period`: each consumer gets at most so many deliveries in any such period.
- `max_running`: the most messages that each consumer may be working on at once.
- `max_running_per_tenant`: the same, for the messages of one tenant.
- `fair`: if true, tenants take turns within a priority.
- `retry_jitter`: the largest share of a retry's wait that is cut off at random, from 0 to 1.
- `history`: how long `job` remembers a message after its end.

To lift a limit, name it in `reset`, as in `reset => '{rate_limit}'`.

Needs the manage right. Raises `AQ006` for a bad value, and `AQ016` for a setting that this kind of
queue does not have.
$doc$;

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
    hold_limit, discard_unrouted, dedup_window, comment, rate_limit, rate_period, max_running,
    max_running_per_tenant, fair, retry_jitter, history) = (
    select max_attempts, retry_delay, retention, exception_queue_id, retry_backoff, max_retry_delay,
      hold_limit, discard_unrouted, dedup_window, comment, rate_limit, rate_period, max_running,
      max_running_per_tenant, fair, retry_jitter, history
    from jsonb_populate_record(was, changes))
  where was.id = q.id;

  -- 4. Leases that are out count against a new limit, and a higher one may let more run.
  if (wanted.max_running, wanted.max_running_per_tenant)
    is distinct from (q.max_running, q.max_running_per_tenant)
  then
    perform pgaq_store.adopt_leases(wanted, c.lane) from pgaq_private.consumers_of(q) c;
    perform pgaq_private.wake(q.id);
  end if;
end $$;
