-- Rule 3 of attempts/notes.sql: cuts the failed rows that cannot be delivered now out of the
-- ranges that a take is about to search. It locks no row, so it can be out of date by the time
-- the take does; apply_failures has the last word.
--
-- With `may_notice`, a failure that nobody has seen yet is left in, so that the take locks it and
-- notes when it was seen. See is_in_turn for `gated_ids`.
create or replace function pgaq_store.pass_over_failures(
  q pgaq_private.queues, the_lane int, ranges nummultirange, n pgaq_private.lane_notes,
  gated_ids int8multirange, wanted int, pattern text, is_selective boolean, may_notice boolean,
  clock timestamptz
) returns pgaq_private.look language plpgsql as $$
declare
  few constant int := pgaq_private.attempts_limit('few_rows');
  -- A note on many dead rows is passed at once, without reading them. That will not do in a fair
  -- queue, where new rows arrive among old ones.
  dead constant nummultirange := ranges * (
    select coalesce(range_agg(numrange(d.first_pos, d.last_pos + 1)), '{}') from unnest(n.notes) d
    where d.is_over and d.attempts >= q.max_attempts and d.last_pos - d.first_pos >= 2 * few
      and not pgaq_private.has_turn(d.first_pos));
  head pgaq_private.look;
  next_pos numeric;
  beyond pgaq_private.look;
begin
  -- Without room no marked row can be delivered, whatever its note says.
  if n.room = 0 then
    n.positions := '{}'::nummultirange;
  end if;

  -- 1. With few failed rows in the way, dequeue order is exact.
  ranges := ranges - dead;
  head := pgaq_store.look_ahead(
    q, the_lane, ranges, n, gated_ids, wanted, pattern, may_notice, clock);
  if not isempty(dead) then
    head.passed := head.passed + dead;
    head.passed_rows := head.passed_rows + 2 * few;
  end if;

  -- 2. Behind many, go on from the next row that can be delivered.
  if head.stopped_at is not null then
    next_pos := pgaq_store.skip_failed_rows(q, the_lane,
      ranges * pgaq_private.from_to(head.stopped_at, null),
      n, gated_ids, pattern, is_selective, clock);
    if next_pos is not null then
      beyond := pgaq_store.look_ahead(q, the_lane, ranges * pgaq_private.from_to(next_pos, null),
        n, gated_ids, wanted - head.found_rows, pattern, may_notice, clock);
      head.ranges := head.ranges + beyond.ranges;
    end if;
    return head;
  end if;

  -- 3. A lane has a bookmark for as long as its outage lasts.
  if is_selective then
    return head;
  elsif head.passed_rows > few and (n.bookmark).slot is null then
    perform pgaq_private.move_bookmark(null, the_lane, upper(head.passed));
  elsif head.passed_rows <= few and (n.bookmark).slot is not null
    and not pgaq_private.has_removed_failed_rows(the_lane)
  then
    perform pgaq_private.replace_notes(array[n.bookmark], null);
  end if;
  return head;
end $$;

-- Reads rows in order until `wanted` can be delivered, or too many cannot. Rows that others hold
-- count as neither. Nor do those that wait for their key or a parent: the take would go past them,
-- and lock the failed rows behind.
create or replace function pgaq_store.look_ahead(
  q pgaq_private.queues, the_lane int, ranges nummultirange, n pgaq_private.lane_notes,
  gated_ids int8multirange, wanted int, pattern text, may_notice boolean, clock timestamptz
) returns pgaq_private.look language plpgsql as $$
declare
  look pgaq_private.look := row(ranges, '{}'::nummultirange, 0, 0, null::numeric);
  d record;
  -- The failed rows that were read last, with no other between them.
  first_passed numeric;
  last_passed numeric;
begin
  for d in
    select c.pos, c.is_held, c.id, c.gated, c.key,
      pgaq_private.may_retry(c.cause_of_death, c.due, c.needs_note, n.room, clock)
        or (may_notice and not c.is_noted and c.failures > c.stored_failures) as goes
    from pgaq_store.counted_rows(q, the_lane, ranges, n, clock, pattern) c where c.is_available
    limit pgaq_private.attempts_limit('rows_beyond')
  loop
    if d.goes then
      if first_passed is not null then
        look.passed := look.passed + pgaq_private.from_to(first_passed, last_passed);
        first_passed := null;
      end if;
      continue when d.is_held
        or (d.gated and not pgaq_store.is_in_turn(the_lane, d.id, d.key, gated_ids, clock));
      look.found_rows := look.found_rows + 1;
      exit when look.found_rows >= wanted;
    else
      first_passed := coalesce(first_passed, d.pos);
      last_passed := d.pos;
      look.passed_rows := look.passed_rows + (not d.is_held)::int;
      if look.passed_rows >= pgaq_private.attempts_limit('rows_at_the_head') then
        look.stopped_at := d.pos + 1;
        exit;
      end if;
    end if;
  end loop;

  if first_passed is not null then
    look.passed := look.passed + pgaq_private.from_to(first_passed, last_passed);
  end if;
  look.ranges := ranges * pgaq_private.from_to(null, look.stopped_at - 1) - look.passed;
  return look;
end $$;
