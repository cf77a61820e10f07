-- Evaluates a schedule's `next_window` expression. Null ends the schedule.
create or replace function pgaq_private.next_window(s pgaq_private.route_schedules)
returns timestamptz language plpgsql set timezone = 'UTC' as $$
declare
  result constant jsonb := pgaq_private.evaluate(s.compiled_next_window, null, null, null, null);
  start constant timestamptz := (result #>> '{}')::timestamptz;
begin
  if not pgaq_private.is_window_time(start) then
    raise exception '% is not between the years 1 and 9999', start
      using errcode = 'datetime_field_overflow';
  end if;
  return start;
end $$;

-- Whether a window may start then. One schedule whose arithmetic overflowed would keep a daemon
-- from listing any route.
create or replace function pgaq_private.is_window_time(start timestamptz)
returns boolean language sql immutable as $$
  select start >= '0001-01-01 00:00+00' and start < '10000-01-01 00:00+00'
$$;
