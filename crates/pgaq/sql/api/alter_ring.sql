create or replace function pgaq.alter_ring(
  name text,
  max_message_bytes int default null,
  on_failure text default null,
  warn_percent int default null
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_ring(name, 'manage');
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  if max_message_bytes < 1 then
    raise exception 'ring "%": max_message_bytes is %', name, max_message_bytes
      using errcode = 'AQ006', hint = 'Give a positive size.';
  elsif on_failure not in ('exception_queue', 'hold') then
    raise exception 'ring "%": on_failure is "%"', name, on_failure
      using errcode = 'AQ006', hint = 'Use exception_queue or hold.';
  elsif warn_percent not between 1 and 100 then
    raise exception 'ring "%": warn_percent is %', name, warn_percent
      using errcode = 'AQ006', hint = 'Give 1 to 100.';
  end if;
  perform pgaq_gate.check_limit(name, 'max_message_bytes', max_message_bytes, 'payload_bytes');

  -- A call that changes nothing writes nothing, so it can run on every deploy.
  if (max_message_bytes <> r.max_message_bytes or on_failure <> r.on_failure
    or warn_percent <> r.warn_percent) is not true
  then
    return;
  end if;

  -- What has died stays dead, and must not hold the reader instead.
  if on_failure = 'hold' then
    perform pgaq_private.collect_ring_dead(q, everything => true);
  end if;
  update pgaq_private.rings was set
    max_message_bytes = coalesce(max_message_bytes, was.max_message_bytes),
    largest_message_bytes = greatest(max_message_bytes, was.largest_message_bytes),
    on_failure = coalesce(on_failure, was.on_failure),
    warn_percent = coalesce(warn_percent, was.warn_percent)
  where was.id = r.id;
  -- The next writer works its allowance out afresh, by the new warning level.
  perform setval(r.allowance, 0);
end $$;

comment on function pgaq.alter_ring is $doc$
Changes those of a ring's own settings that are given.

- `max_message_bytes`: the most that a message's payload, headers and correlation may have together.
- `on_failure`: what happens to a message after `max_attempts`. With `exception_queue` it becomes a
  dead letter. With `hold` its reader stops there.
- `warn_percent`: how full the ring is when a writer gets the warning `AQ203`.

`alter_queue` changes `max_attempts`, `exception_queue` and `comment`, and `resize_ring` the
capacity. Needs the `manage` right. Raises `AQ016` if the queue is not a ring.
$doc$;
