-- The positions of new deliveries in a fair queue, as an object whose keys are LANE:ID.
--
-- The simple way to be fair is for each dequeue to ask which tenant has waited longest, which costs
-- a look at every tenant. Here a message gets a *turn* when it arrives, and the turn is part of its
-- position. So a dequeue is the same scan as in any other queue.
--
-- A tenant's message gets the next even turn after that of the tenant's last. A tenant that has
-- none waiting joins at the next odd turn after the *front*, which is the first waiting message. So
-- it waits for one more message of each other tenant, and has no credit for the time it was away.
-- The odd turns keep a stream of newcomers from holding the front still.
--
-- Nothing is locked. Producers of one tenant that do not see each other give out the same turns.
create or replace function pgaq_store.give_turns(arrivals pgaq_private.arrival[])
returns jsonb language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
  -- Once in about so many deliveries a producer saves the front, which consumers that keep up do
  -- not, and sweeps, so that no daemon is needed.
  save_every constant int := 64;
  sweep_every constant int := 1000;
  band record;
  front record;
  positions jsonb := '{}'::jsonb;
begin
  for band in
    select a.lane, a.priority, array_agg(a) as arrivals from unnest(arrivals) a group by 1, 2
  loop
    front := pgaq_store.find_front(band.lane, band.priority);
    positions := positions || pgaq_store.line_up(
      band.lane, band.priority, band.arrivals, front.pos, front.joining_turn);

    if random() * save_every < cardinality(band.arrivals) then
      perform pgaq_private.save_front(band.lane, coalesce(
        front.pos, pgaq_private.turn_position(band.priority, front.joining_turn, 0)));
    end if;
    if random() * sweep_every < cardinality(band.arrivals) then
      perform pgaq_store.sweep_last_turns(
        band.lane, band.priority, 4 * greatest(sweep_every, cardinality(band.arrivals)));
    end if;
  end loop;
  return positions;
end $$;

-- The same for the arrivals of one lane and priority. `front` is null if no message is waiting.
--
-- A tenant's row of pgaq_private.last_turns is only where the search for its last message starts,
-- so messages that are cancelled or taken early cost it no turns. Its delayed messages form a line
-- of their own, or next month's reminders would hold up what it sends today.
create or replace function pgaq_store.line_up(
  the_lane int, the_priority int, arrivals pgaq_private.arrival[], front numeric,
  joining_turn bigint
) returns jsonb language plpgsql as $$
declare
  end_of_turns constant numeric := upper(pgaq_private.turns_of(the_priority));
  start_of_turns constant numeric := lower(pgaq_private.turns_of(the_priority));
  positions jsonb;
  replaced tid[];
begin
  with lines as materialized (
    select t.*, recorded.tid, coalesce((
        select pgaq_private.nth_turn(pgaq_private.turn_at(d.pos), 2) from pgaq_store.deliveries d
        where d.lane = the_lane and d.pos between front and recorded.pos and d.tenant = t.tenant
        order by d.pos desc limit 1), joining_turn) as first_turn
    from (
      select a.tenant, a.is_delayed, array_agg(a.id order by a.id) as ids
      from unnest(arrivals) a group by 1, 2) t
    left join lateral (
      select l.ctid as tid, l.pos from pgaq_private.last_turns l
      where l.tenant = t.tenant and l.lane = the_lane and l.is_delayed = t.is_delayed
        and l.pos >= start_of_turns and l.pos < end_of_turns
      order by l.pos desc limit 1) recorded on true
  ), recording as (
    insert into pgaq_private.last_turns (lane, is_delayed, tenant, pos)
    select the_lane, is_delayed, tenant, pgaq_private.turn_position(
      the_priority, pgaq_private.nth_turn(first_turn, cardinality(ids)), ids[cardinality(ids)])
    from lines
  )
  select jsonb_object_agg(pgaq_private.turn_key(the_lane, m.id),
      pgaq_private.turn_position(the_priority, pgaq_private.nth_turn(first_turn, m.n), m.id)),
    array_agg(tid) filter (where m.n = 1 and tid is not null)
  into positions, replaced from lines, unnest(ids) with ordinality m (id, n);

  -- Under an old snapshot, to delete a row that another has replaced would fail the caller.
  if replaced is not null and pgaq_private.reads_committed() then
    delete from pgaq_private.last_turns where ctid = any(array(
      select ctid from pgaq_private.last_turns where ctid = any(replaced) for update skip locked));
  end if;
  return positions;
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
