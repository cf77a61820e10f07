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
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  setting text;
begin
  if max_attempts < 1 then
    raise exception 'queue "%": max_attempts is %', name, max_attempts using errcode = 'AQ006', hint = 'Allow at least one attempt.';
  elsif retry_backoff not between 1 and 1000 then
    raise exception 'queue "%": retry_backoff is %', name, retry_backoff
      using errcode = 'AQ006', hint = 'It multiplies the delay after each failure: give 1 to 1000.';
  elsif hold_limit > interval '24 days' then
    raise exception 'queue "%": hold_limit is past the limit of 24 days', name using errcode = 'AQ007', hint = 'Leave it out for none.';
  elsif q.kind = 'exception' and num_nonnulls(max_attempts, exception_queue) > 0 then
    raise exception 'messages do not die in exception queue "%"', name
      using errcode = 'AQ016', hint = 'It has no max_attempts and no exception_queue.';
  elsif q.kind = 'ring' and (retry_delay > interval '0' or retention > interval '0') then
    perform pgaq_private.refuse_on_ring(name, case when retention > interval '0' then 'retention' else 'retry_delay' end);
  end if;
  perform pgaq_gate.check_duration(name, 'retry_delay', retry_delay),
    pgaq_gate.check_duration(name, 'max_retry_delay', max_retry_delay),
    pgaq_gate.check_duration(name, 'retention', retention),
    pgaq_gate.check_duration(name, 'hold_limit', hold_limit, may_be_zero => false),
    pgaq_gate.check_duration(name, 'dedup_window', dedup_window, may_be_zero => false);

  if max_attempts > q.max_attempts or exception_queue is not null or reset && '{max_attempts,exception_queue}' then
    perform pgaq_private.move_dead(q);
  end if;
  foreach setting in array coalesce(reset, '{}') loop
    if setting is null or setting not in ('max_attempts', 'retry_delay', 'retention', 'exception_queue', 'retry_backoff',
      'max_retry_delay', 'hold_limit', 'discard_unrouted', 'dedup_window', 'comment')
    then
      raise exception 'queue "%" has no setting "%" to reset', name, setting using errcode = 'AQ006', hint = 'Name a parameter of alter_queue.';
    end if;
    continue when setting = 'max_attempts' and q.kind = 'exception';
    execute format('update pgaq_private.queues set %I = default where id = $1', replace(setting, 'exception_queue', 'exception_queue_id'))
      using q.id;
  end loop;

  update pgaq_private.queues was set
    max_attempts = coalesce(max_attempts, was.max_attempts),
    retry_delay = coalesce(retry_delay, was.retry_delay),
    retention = coalesce(retention, was.retention),
    retry_backoff = coalesce(retry_backoff, was.retry_backoff),
    max_retry_delay = coalesce(max_retry_delay, was.max_retry_delay),
    hold_limit = coalesce(hold_limit, was.hold_limit),
    discard_unrouted = coalesce(discard_unrouted, was.discard_unrouted),
    dedup_window = coalesce(dedup_window, was.dedup_window),
    comment = coalesce(comment, was.comment)
  where was.id = q.id;
  if exception_queue is not null then
    perform pgaq_private.set_exception_queue(q, exception_queue);
  end if;
end $$;
comment on function pgaq.alter_queue is 'Changes the settings that are given, and puts those named in reset back to their defaults';

create or replace function pgaq_private.set_exception_queue(q pgaq_private.queues, name text) returns void
language plpgsql as $$
declare
  target constant pgaq_private.queues := pgaq_private.open_queue(name, 'enqueue');
begin
  if target.id = q.id or target.kind = 'ring' or target.multiple_consumers or target.grouped then
    raise exception 'queue "%" cannot be the exception queue of "%"', name, q.name
      using errcode = 'AQ016', hint = 'Name another queue, ungrouped and with a single consumer.';
  elsif target.payload_type <> q.payload_type then
    raise exception 'queue "%" holds %, and its exception queue "%" would hold %', q.name, q.payload_type, name, target.payload_type
      using errcode = 'AQ005', hint = 'Name a queue of the same payload type.';
  end if;
  update pgaq_private.queues set takes_dead = true where id = target.id and not takes_dead;
  update pgaq_private.queues
  set exception_queue_id = target.id, named_exception_queue_ids = array_remove(named_exception_queue_ids, target.id) || target.id
  where id = q.id;
end $$;
