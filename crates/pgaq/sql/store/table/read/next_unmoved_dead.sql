-- The positions of the next `max_rows` dead rows that still lie in a lane, in the order that they
-- will have as dead letters, and past the place `after` in that order. It does not read a whole
-- backlog, but looks where housekeeping would, and wherever an index leads.
create or replace function pgaq_store.next_unmoved_dead(
  q pgaq_private.queues, the_lane int, after numeric, max_rows int
) returns numeric[] language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
  n constant pgaq_private.lane_notes := case
    when pgaq_private.slots_in_use() <> 0 then pgaq_private.notes_of(the_lane) end;
  later constant nummultirange :=
    pgaq_private.all_positions() * pgaq_private.from_to(after + 1, null);
  live constant nummultirange := later * pgaq_store.live_ranges(q, the_lane);
  suspects nummultirange := pgaq_store.likely_failures(q, the_lane, live)
    + pgaq_store.indexed_deaths(q, the_lane, after + 1, max_rows);
begin
  suspects := later * (suspects + pgaq_store.first_marked_turns(the_lane, live));
  return array(
    select d.pos
    from pgaq_store.counted_rows(q, the_lane, suspects, n, clock) d,
      pgaq_private.without_turn(d.pos) place
    where d.cause_of_death is not null and place > after
    order by place limit max_rows);
end $$;

-- Any of the rows that have turns may come next as a dead letter, so a search cannot go on from
-- where its last page ended. This gives the marked ones among as many as a batch can have.
create or replace function pgaq_store.first_marked_turns(the_lane int, live nummultirange)
returns nummultirange language plpgsql stable as $$
declare
  most constant int := pgaq_gate.limit_of('batch_size');
  turns constant nummultirange :=
    live * pgaq_private.from_to(pgaq_private.first_turn_position(), null);
begin
  return (
    select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from (
      select d.* from unnest(turns) r, lateral (
        select pos, pgaq_private.is_marked(xmax) as is_marked from pgaq_store.deliveries
        where lane = the_lane and pos >= lower(r) and pos < upper(r) order by pos limit most) d
      limit most) first_rows
    where is_marked);
end $$;
