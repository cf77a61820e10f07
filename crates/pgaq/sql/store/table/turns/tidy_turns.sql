-- The chores of a producer that has given turns to so many `arrivals`. The last two parameters are
-- what pgaq_store.find_front said.
create or replace function pgaq_store.tidy_turns(
  the_lane int, the_priority int, arrivals int, front numeric, joining_turn bigint
) returns void language plpgsql as $$
declare
  -- Once in about so many deliveries a producer saves the front, which consumers that keep up do
  -- not, and sweeps, so that no daemon is needed.
  save_every constant int := 64;
  sweep_every constant int := 1000;
begin
  if random() * save_every < arrivals then
    perform pgaq_private.save_front(
      the_lane, coalesce(front, pgaq_private.turn_position(the_priority, joining_turn, 0)));
  end if;
  if random() * sweep_every < arrivals then
    perform pgaq_store.sweep_last_turns(
      the_lane, the_priority, 4 * greatest(sweep_every, arrivals));
  end if;
end $$;

-- Deletes records of last turns that have been replaced.
create or replace function pgaq_store.forget_last_turns(tids tid[])
returns void language plpgsql as $$
begin
  -- Under an old snapshot, to delete a row that another has replaced would fail the caller.
  if pgaq_private.reads_committed() then
    delete from pgaq_private.last_turns where ctid = any(array(
      select ctid from pgaq_private.last_turns where ctid = any(tids) for update skip locked));
  end if;
end $$;

-- Deletes up to `max_rows` records of last turns that the front has passed, and whose messages are
-- gone.
create or replace function pgaq_store.sweep_last_turns(the_lane int, the_priority int, max_rows int)
returns void language plpgsql as $$
declare
  passed constant numrange := numrange(
    lower(pgaq_private.turns_of(the_priority)), pgaq_private.saved_front(the_lane, the_priority));
begin
  delete from pgaq_private.last_turns where ctid = any(array(
    select l.ctid from pgaq_private.last_turns l
    where l.lane + 0 = the_lane and l.pos >= lower(passed) and l.pos < upper(passed)
      and (select true from pgaq_store.deliveries d
           where d.lane = the_lane and d.pos = l.pos limit 1) is null
    order by l.pos desc limit max_rows for update of l skip locked));
exception when serialization_failure then
  return;  -- Another has swept since this snapshot.
end $$;
