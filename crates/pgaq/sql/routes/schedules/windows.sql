-- The narrowest schedule that covers a route, with a repeating window brought up to date.
create or replace function pgaq_private.schedule_of(r pgaq_private.routes) returns pgaq_private.route_schedules
language plpgsql as $$
declare
  s pgaq_private.route_schedules;
begin
  select * into s from pgaq_private.route_schedules
  where queue_id = r.queue_id and coalesce(link_id, 0) = coalesce(r.link_id, 0)
    and (to_queue is null or to_queue = r.to_queue) and (to_consumer is null or to_consumer = r.to_consumer)
  order by to_consumer nulls last, to_queue nulls last limit 1;
  s.window_start := pgaq_private.window_start(s);
  return s;
end $$;

-- When the current or next window opens. Repeats are counted from the start, in UTC, so that
-- months do not drift and every connection agrees.
create or replace function pgaq_private.window_start(s pgaq_private.route_schedules) returns timestamptz
language plpgsql set timezone = 'UTC' as $$
declare
  clock constant timestamptz := clock_timestamp();
  repeats bigint;
begin
  if s.every is null then
    return case when s.next_window is not null or (s.window_start + s.duration <= clock) is not true then s.window_start end;
  end if;
  -- No month is longer than 31 days, so this is never too many.
  repeats := greatest(0, floor(extract(epoch from clock - (s.start_at + s.duration))
    / extract(epoch from s.every + interval '1 day' * (extract(year from s.every) * 7 + extract(month from s.every)))));
  while s.start_at + s.every * repeats + s.duration <= clock loop
    repeats := repeats + 1;
  end loop;
  return s.start_at + s.every * repeats;
end $$;

create or replace function pgaq_private.next_window(s pgaq_private.route_schedules) returns timestamptz
language plpgsql set timezone = 'UTC' as $$
declare
  start constant timestamptz :=
    (pgaq_private.evaluate(s.compiled_next_window, null, null, null, null) #>> '{}')::timestamptz;
begin
  if not pgaq_private.is_window_time(start) then
    raise exception '% is not between the years 1 and 9999', start using errcode = 'datetime_field_overflow';
  end if;
  return start;
end $$;

-- One schedule whose arithmetic overflows would keep a daemon from listing any route.
create or replace function pgaq_private.is_window_time(start timestamptz) returns boolean
language sql immutable as $$ select start >= '0001-01-01 00:00+00' and start < '10000-01-01 00:00+00' $$;

-- Asks each schedule whose window has closed for its next one. One whose expression fails keeps
-- its closed window, and is asked again.
create or replace function pgaq_private.open_next_windows() returns void
language plpgsql as $$
declare
  s pgaq_private.route_schedules;
begin
  for s in
    select w.* from pgaq_private.route_schedules w join pgaq_private.queues q on q.id = w.queue_id
    where w.enabled and w.next_window is not null and w.window_start + w.duration <= clock_timestamp() and pgaq_private.may(q.rights, 'manage')
    for no key update of w skip locked
  loop
    begin
      update pgaq_private.route_schedules set window_start = pgaq_private.next_window(s) where id = s.id;
    exception when others then
      update pgaq_private.routes r set last_error = 'the next window cannot be worked out: ' || sqlerrm, last_error_at = clock_timestamp()
      where r.queue_id = s.queue_id and (pgaq_private.schedule_of(r)).id = s.id;
    end;
  end loop;
end $$;
