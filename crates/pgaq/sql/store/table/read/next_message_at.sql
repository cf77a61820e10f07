-- The first moment at which a take from this lane may find a message, or null. It locks nothing.
create or replace function pgaq_store.next_message_at(q pgaq_private.queues, the_lane int)
returns timestamptz language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  c constant pgaq_private.cursor := pgaq_store.reading_cursor(the_lane, clock);
  ranges constant nummultirange :=
    c.ranges + pgaq_store.key_heads(the_lane, c, clock) + pgaq_private.tenants_positions(c);
  first_in_turn constant numeric :=
    pgaq_store.first_in_turn(the_lane, c, ranges, clock, pass_marked => false);
  next_at timestamptz;
begin
  if first_in_turn is not null then
    next_at := pgaq_store.next_in_turn_at(
      q, the_lane, c, ranges * pgaq_private.from_to(first_in_turn, null), clock);
  end if;
  if next_at = clock and pgaq_private.limits_running(q)
    and pgaq_store.takeable_since(q, the_lane) is null
  then
    next_at := pgaq_store.next_place_at(q, the_lane, c, clock);
  end if;
  return least(next_at, (
    select due from pgaq_store.deliveries
    where track = the_lane and pgaq_private.is_delayed(due, clock) order by due limit 1));
end $$;

-- The same for the rows that are in turn. Each is free, or held, or has failed and may be waiting
-- out a retry delay that its row does not show yet.
create or replace function pgaq_store.next_in_turn_at(
  q pgaq_private.queues, the_lane int, c pgaq_private.cursor, ranges nummultirange,
  clock timestamptz
) returns timestamptz language plpgsql as $$
declare
  n constant pgaq_private.lane_notes := case
    when pgaq_private.slots_in_use() <> 0 then pgaq_private.notes_of(the_lane) end;
begin
  if pgaq_store.first_in_turn(the_lane, c, ranges, clock, pass_marked => true) is not null then
    return clock;
  end if;
  return (
    select min(case
      when d.is_held then clock + pgaq_private.pause_while_held()
      when d.cause_of_death is not null then clock  -- The take that moves it may free a key.
      else greatest(d.due, clock)
    end)
    from (
      select * from pgaq_store.counted_rows(q, the_lane, ranges, n, clock) r
      where r.is_available limit pgaq_private.attempts_limit('rows_to_store')) d
    where d.is_marked);
end $$;
