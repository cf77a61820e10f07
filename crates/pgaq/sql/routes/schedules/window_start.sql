-- When a schedule's current or next window opens, or null after its last. Repeats are counted from
-- the start, in UTC, so that months do not drift and every connection agrees.
create or replace function pgaq_private.window_start(s pgaq_private.route_schedules)
returns timestamptz language plpgsql set timezone = 'UTC' as $$
declare
  clock constant timestamptz := clock_timestamp();
  has_closed constant boolean := coalesce(s.window_start + s.duration <= clock, false);
  longest_period interval;
  repeats bigint;
begin
  -- A closed window stands until pgaq_gate.open_next_windows has evaluated `next_window`.
  if s.every is null then
    return case when s.next_window is not null or not has_closed then s.window_start end;
  end if;

  -- Guess how many windows have closed, never too many, and count on from there. The guess takes
  -- every month for 31 days. `epoch` gives a month 30 days and a year 365.25, so a day is added for
  -- each month, and 7 for each year.
  longest_period := s.every
    + interval '1 day' * (extract(year from s.every) * 7 + extract(month from s.every));
  repeats := greatest(0, floor(
    extract(epoch from clock - (s.start_at + s.duration)) / extract(epoch from longest_period)));
  while s.start_at + s.every * repeats + s.duration <= clock loop
    repeats := repeats + 1;
  end loop;
  return s.start_at + s.every * repeats;
end $$;
