-- Adds to a cursor what has been committed or has come due since it was made. A null cursor starts
-- afresh. A `selective` one is that of pgaq_store.open_selective_cursor.
--
-- Only finished transactions and this one are probed: the rows of an open bulk load would be
-- read and discarded on every call.
--
-- It is stable so that it has one snapshot. A later one would miss a row that was leased meanwhile,
-- and yet show the next message of its key.
create or replace function pgaq_store.catch_up(
  the_lane int, c pgaq_private.cursor, clock timestamptz, selective boolean default false
) returns pgaq_private.cursor language plpgsql stable as $$
declare
  -- Past so many rows it is cheaper to start again than to read them all. A selective take gives up
  -- sooner, since most of them are not for it.
  max_rows constant int := case when selective then 2000 else 100000 end;
  unfinished constant int8multirange := pgaq_private.unfinished_transactions();
  mine constant int8multirange := pgaq_private.own_transaction();
  writers constant int8multirange := c.unseen - unfinished + mine;
  written record;
  arrivals nummultirange;
begin
  if writers is null or not pgaq_private.are_hints(c.keys) then
    return pgaq_store.start_afresh(the_lane, selective, clock);
  end if;
  c.unseen := unfinished + mine;

  -- 1. Rows that were committed. New ones make one range for each priority.
  --    Rewritten ones keep their old positions, so they are bridged only with near neighbours.
  if not isempty(writers) then
    select range_agg(span) filter (where is_due) as ranges,
      min(first_due) filter (where not is_due) as first_due,
      min(first_gated) as first_gated,
      sum(size) as size
    into written from (
      select numrange(min(pos), max(pos) + 1) as span, pgaq_private.is_due(due, clock) as is_due,
        min(due) as first_due, min(id) filter (where gated) as first_gated, count(*) as size
      from (
        select d.* from unnest(writers) w, lateral (
          select pos, id, due, gated from pgaq_store.deliveries
          where track = the_lane and txid >= lower(w) and txid < upper(w) offset 0) d
        limit max_rows) arrived
      group by pgaq_private.band(pos, id), pgaq_private.is_due(due, clock),
        case when pgaq_private.has_come_due(due, clock) then pgaq_private.neighbourhood(id) end
    ) spans;

    if written.size = max_rows then
      return pgaq_store.start_afresh(the_lane, selective, clock);
    elsif written.size > 0 then
      arrivals := written.ranges;
      c.due_from := least(c.due_from, extract(epoch from written.first_due));
      c.gated_from := least(c.gated_from, written.first_gated);
      if written.first_gated < upper(pgaq_private.gaps_of(c)) then
        c := pgaq_store.with_gated_rows_of(the_lane, c, writers);
      end if;
      -- A few rows can be read again by the next take. More are worth a renewal.
      c.trimmed_at := case when written.size <= 16 then c.trimmed_at end;
    end if;
  end if;

  -- 2. Rows that have come due.
  if pgaq_private.has_come_due(to_timestamp(c.due_from), clock) then
    arrivals := coalesce(arrivals, '{}')
      + pgaq_store.came_due(the_lane, to_timestamp(c.due_from), clock, max_rows);
    c.due_from := extract(epoch from clock);
  end if;
  c.ranges := coalesce(c.ranges + arrivals, c.ranges);

  -- 3. What that changes for keys and dependents.
  if c.keys is not null then
    if arrivals && pgaq_private.known_blocked(c) then
      c := pgaq_private.forget_blocked_at(c, arrivals);
    end if;
    if c.keys ? 'wake_at' then
      c := coalesce(
        pgaq_private.wake_sleeping_keys(the_lane, c, writers, clock),
        pgaq_store.start_afresh(the_lane, selective, clock));
    end if;
  end if;
  return c;
end $$;

-- Ranges that hold the rows whose due times lie from `since` to `clock`. If those are `max_rows` or
-- more, it is all positions.
create or replace function pgaq_store.came_due(
  the_lane int, since timestamptz, clock timestamptz, max_rows int
) returns nummultirange language plpgsql stable as $$
begin
  return (
    select case
      when sum(size) = max_rows then pgaq_private.all_positions()
      else coalesce(range_agg(span), '{}')
    end
    from (
      select numrange(min(pos), max(pos) + 1) as span, count(*) as size
      from (
        select pos, id from pgaq_store.deliveries
        where track = the_lane and due >= since and pgaq_private.has_come_due(due, clock)
        limit max_rows) d
      group by pos - id, pgaq_private.neighbourhood(id)) spans);
end $$;
