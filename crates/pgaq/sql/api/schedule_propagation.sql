create or replace function pgaq.schedule_propagation(
  queue text, link text default null, to_queue text default null, to_consumer text default null,
  start_at timestamptz default null, duration interval default null, every interval default null,
  next_window text default null, latency interval default '0', if_not_exists boolean default false
) returns void language plpgsql as $$
declare
  is_new constant boolean :=
    pgaq_gate.add_route_schedule(queue, link, to_queue, to_consumer, if_not_exists);
begin
  if is_new then
    perform pgaq.alter_propagation_schedule(
      queue, link, to_queue, to_consumer, start_at, duration, every, next_window, latency);
  end if;
end $$;

-- Adds a schedule whose one window opens at once and never closes, and says whether it is new.
create or replace function pgaq_gate.add_route_schedule(
  queue text, link text, to_queue text, to_consumer text, if_not_exists boolean
) returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  the_link int;
begin
  if not q.multiple_consumers then
    raise exception 'queue "%" has a single consumer, so it has no routes to schedule', queue
      using errcode = 'AQ015', hint = 'Create it with multiple_consumers => true.';
  end if;
  -- A consumer can be named only together with its queue.
  if to_queue is not null or to_consumer is not null then
    perform pgaq_private.check_name('destination queue', to_queue);
  end if;
  if to_consumer is not null then
    perform pgaq_private.check_name('consumer', to_consumer);
  end if;

  -- An insert that conflicts would still use up an id, so it is tried only for a new scope.
  the_link := (pgaq_private.link_named(link)).id;
  insert into pgaq_private.route_schedules (
    queue_id, link_id, to_queue, to_consumer, start_at, window_start)
  select q.id, the_link, to_queue, to_consumer, statement_timestamp(), statement_timestamp()
  where not exists (
    select from pgaq_private.route_schedules s
    where s.queue_id = q.id and (s.link_id, s.to_queue, s.to_consumer) is not distinct from
      (the_link, add_route_schedule.to_queue, add_route_schedule.to_consumer))
  on conflict do nothing;
  if not found and if_not_exists then
    return false;
  elsif not found then
    raise exception 'queue "%" already has a schedule for %',
      queue, pgaq_private.scope_in_words(link, to_queue, to_consumer)
      using errcode = 'AQ108', hint = 'Change it with pgaq.alter_propagation_schedule.';
  end if;
  perform pgaq_private.arm_routes(q);
  return true;
end $$;

comment on function pgaq.schedule_propagation is $doc$
Limits routes to windows of time. A route without a schedule is always on.

The schedule covers every route of `queue` behind `link`, or inside this database if `link` is null.
`to_queue` and `to_consumer` narrow it. The narrowest schedule that covers a route governs it, also
if the route was made with `enabled => false`.

- `start_at` is when the first window opens; by default at once.
- `duration` is how long a window stays open; by default for ever.
- `every` is the time from the start of one window to the next, counted in UTC.
- `next_window`, in place of `every`, is a SQL expression that gives the next start, or null to end.
  It is evaluated in UTC when a window closes.
- `latency` is the longest that an idle route waits before it looks again. At 0 producers wake it,
  which costs each of them a NOTIFY.
- With `if_not_exists`, a schedule for the same routes is left as it is, also if it is disabled.

It needs the `manage` right on `queue`. It raises `AQ108` if the schedule exists already, `AQ006`
for settings that do not go together, and `AQ017` if `next_window` is not valid.
$doc$;
