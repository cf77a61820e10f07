-- Counts a lane's rows by state: the first `count_limit` exactly, and the rest from samples.
-- Without a limit all are counted.
create or replace function pgaq_store.count_by_state(
  q pgaq_private.queues, the_lane int, count_limit int
) returns pgaq_private.tally language plpgsql as $$
declare
  total pgaq_private.tally;
  rest numrange;
  sample record;
  part pgaq_private.tally;
  ready_in_rest numeric := 0;
  all_ready boolean := true;
begin
  -- 1. Count the first rows.
  total := pgaq_store.tally(q, the_lane, pgaq_private.all_positions(), count_limit);
  total.estimated := false;
  if total.seen is distinct from count_limit then
    return total;
  end if;

  -- 2. Estimate the rest.
  rest := numrange(total.last_pos + 1, upper(pgaq_private.all_positions()));
  for sample in select * from pgaq_store.samples(the_lane, null, rest, count_limit) loop
    part := pgaq_store.tally(q, the_lane, nummultirange(sample.span), null);
    total.estimated := true;
    ready_in_rest := ready_in_rest + part.ready * sample.weight;
    total.waiting := total.waiting + part.waiting * sample.weight;
    total.in_flight := total.in_flight + part.in_flight * sample.weight;
    total.dead := total.dead + part.dead * sample.weight;
    total.processed := total.processed + part.processed * sample.weight;
    total.failures := total.failures + part.failures * sample.weight;
    total.oldest_ready_at := least(total.oldest_ready_at, part.oldest_ready_at);
    all_ready := all_ready and part.ready = part.seen;
  end loop;

  -- 3. Samples can miss a few ready rows among many others, or make too much of them. So a few are
  -- sought as a dequeue would seek them, unless the first rows have shown a backlog and the samples
  -- add nothing to it.
  if the_lane > 0 and not all_ready and ready_in_rest < count_limit
    and (total.ready = 0 or ready_in_rest > 0)
  then
    part := pgaq_store.seek_ready(q, the_lane, rest, count_limit);
    if part.estimated then
      part.ready := greatest(part.ready, ready_in_rest);
    end if;
    total.waiting := greatest(0, total.waiting + ready_in_rest - part.ready);
    total.oldest_ready_at := least(total.oldest_ready_at, part.oldest_ready_at);
    ready_in_rest := part.ready;
  end if;

  total.ready := total.ready + ready_in_rest;

  -- 4. If every ready row so far stands behind its key, one that does not may lie between samples.
  if total.estimated and total.ready > 0 and total.oldest_ready_at is null then
    part := pgaq_store.tally(q, the_lane, pgaq_store.next_in_turn(the_lane), null);
    total.oldest_ready_at := part.oldest_ready_at;
  end if;
  return total;
end $$;

-- Counts the ready rows `within` some positions, until it has looked closely at `count_limit` rows
-- and found one. The count is `estimated` if it stopped there, and is then a lower bound.
create or replace function pgaq_store.seek_ready(
  q pgaq_private.queues, the_lane int, within numrange, count_limit int
) returns pgaq_private.tally language plpgsql as $$
declare
  ranges nummultirange := pgaq_store.live_ranges(q, the_lane) * nummultirange(within);
  part pgaq_private.tally;
begin
  loop
    part := pgaq_store.tally(q, the_lane, ranges, count_limit, only_ready => true);
    part.estimated := part.seen = count_limit;
    exit when part.ready > 0 or not part.estimated;
    ranges := ranges * nummultirange(numrange(part.last_pos + 1, null));
  end loop;
  return part;
end $$;

-- The position of the first untouched row whose turn it is, as a range that is empty if none is.
create or replace function pgaq_store.next_in_turn(the_lane int)
returns nummultirange language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  c constant pgaq_private.cursor := pgaq_store.reading_cursor(the_lane, clock);
  pos constant numeric := pgaq_store.first_in_turn(
    the_lane, c, c.ranges + pgaq_store.key_heads(the_lane, c, clock), clock, pass_marked => true);
begin
  return case when pos is null then '{}' else nummultirange(numrange(pos, pos + 1)) end;
end $$;
