-- The position of a row that can be delivered, in ranges that begin with many that cannot. It
-- searches from the lane's bookmark, and then from the start, each time over a bounded number of
-- rows. If it finds none, the bookmark moves on, so that later calls search the rest.
create or replace function pgaq_store.skip_failed_rows(
  q pgaq_private.queues, the_lane int, ranges nummultirange, n pgaq_private.lane_notes,
  gated_ids int8multirange, pattern text, is_selective boolean, clock timestamptz
) returns numeric language plpgsql as $$
declare
  start constant numeric := lower(ranges);
  bookmarked constant numeric :=
    case when not is_selective then greatest((n.bookmark).first_pos, start) else start end;
  ahead record;
  behind record;
  next_bookmark numeric;
begin
  ahead := pgaq_store.first_to_retry(
    q, the_lane, ranges * pgaq_private.from_to(bookmarked, null), n, gated_ids, pattern, clock);
  if is_selective then
    return case when ahead.goes then ahead.pos end;
  elsif ahead.goes then
    -- Writing a note costs more than passing a few rows.
    if (n.bookmark).slot is null or ahead.rows > pgaq_private.attempts_limit('rows_at_the_head')
    then
      perform pgaq_private.move_bookmark(n.bookmark, the_lane, ahead.pos);
    end if;
    return ahead.pos;
  end if;

  behind := pgaq_store.first_to_retry(
    q, the_lane, ranges * pgaq_private.from_to(null, bookmarked - 1), n, gated_ids, pattern, clock);
  next_bookmark := case
    when behind.goes then behind.pos
    else coalesce(ahead.pos, behind.pos, start)
  end;
  if next_bookmark is not null and next_bookmark is distinct from (n.bookmark).first_pos then
    perform pgaq_private.move_bookmark(n.bookmark, the_lane, next_bookmark);
  end if;
  return case when behind.goes then behind.pos end;
end $$;

-- The first row that `goes`, or else the row at which the search gave up, and how many `rows` it
-- read. All is null if it reached the end.
create or replace function pgaq_store.first_to_retry(
  q pgaq_private.queues, the_lane int, ranges nummultirange, n pgaq_private.lane_notes,
  gated_ids int8multirange, pattern text, clock timestamptz,
  out pos numeric, out goes boolean, out rows bigint
) language plpgsql stable as $$
declare
  most constant int := pgaq_private.attempts_limit('rows_beyond');
  passed bigint := 0;
begin
  -- 1. Pass quickly over marked rows that could only be delivered with a new note, or after a delay
  -- that has not begun.
  if n.room = 0 or q.retry_delay > interval '0' then
    select s.pos, s.rows - 1 into pos, passed from (
      select d.*, row_number() over (rows unbounded preceding) as rows
      from unnest(ranges) r, lateral (
        select s.pos, s.xmax as mark from pgaq_store.deliveries s
        where s.lane = the_lane and s.pos >= lower(r) and s.pos < upper(r)
        order by s.pos offset 0) d) s
    where not pgaq_private.is_marked(s.mark) or (n.room > 0 and n.positions @> s.pos)
      or s.rows = most
    limit 1;
    if not found then
      return;
    end if;
    ranges := ranges * pgaq_private.from_to(pos, null);
  end if;

  -- 2. Look closely from there.
  select s.pos, s.goes, s.rows into pos, goes, rows from (
    select c.pos, passed + row_number() over (rows unbounded preceding) as rows,
      pgaq_private.may_retry(c.cause_of_death, c.due, c.needs_note, n.room, clock)
        and not c.is_held
        and (not c.gated or pgaq_store.is_in_turn(the_lane, c.id, c.key, gated_ids, clock)) as goes
    from pgaq_store.counted_rows(q, the_lane, ranges, n, clock, pattern) c where c.is_available) s
  where s.goes or s.rows >= most
  limit 1;
end $$;
