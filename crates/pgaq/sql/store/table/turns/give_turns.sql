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
    perform pgaq_store.tidy_turns(
      band.lane, band.priority, cardinality(band.arrivals), front.pos, front.joining_turn);
  end loop;
  return positions;
end $$;

-- The position of one delivery that is not delayed. It does with small statements what
-- pgaq_store.line_up does with a large one.
create or replace function pgaq_store.give_turn(
  the_lane int, the_priority int, the_tenant text, the_id bigint
) returns numeric language plpgsql as $$
declare
  front record := pgaq_store.find_front(the_lane, the_priority);
  line record;
  new_pos numeric;
begin
  select * into line
  from pgaq_store.end_of_line(the_lane, the_priority, the_tenant, false, front.pos);
  new_pos := pgaq_private.turn_position(
    the_priority, coalesce(line.next_turn, front.joining_turn), the_id);
  insert into pgaq_private.last_turns (lane, is_delayed, tenant, pos)
  values (the_lane, false, the_tenant, new_pos);
  if line.tid is not null then
    perform pgaq_store.forget_last_turns(array[line.tid]);
  end if;
  perform pgaq_store.tidy_turns(the_lane, the_priority, 1, front.pos, front.joining_turn);
  return new_pos;
end $$;

-- A tenant's latest row of pgaq_private.last_turns, if it has one, and the turn after its last
-- message, if that is waiting. `front` is null if no message is. It is inlined.
--
-- The row is only where the search for the last message starts, so messages that are cancelled or
-- taken early cost the tenant no turns. Its delayed messages form a line of their own, or next
-- month's reminders would hold up what it sends today.
create or replace function pgaq_store.end_of_line(
  the_lane int, the_priority int, the_tenant text, of_delayed boolean, front numeric
) returns table (tid tid, next_turn bigint) language sql stable as $$
  select l.ctid, (
    select pgaq_private.nth_turn(pgaq_private.turn_at(d.pos), 2) from pgaq_store.deliveries d
    where d.lane = the_lane and d.pos between front and l.pos and d.tenant = the_tenant
    order by d.pos desc limit 1)
  from pgaq_private.last_turns l
  where l.tenant = the_tenant collate "C" and l.lane = the_lane and l.is_delayed = of_delayed
    and l.pos >= pgaq_private.turn_position(the_priority, 0, 0)
    and l.pos < upper(pgaq_private.turns_of(the_priority))
  order by l.pos desc limit 1
$$;

-- The positions of the arrivals of one lane and priority.
create or replace function pgaq_store.line_up(
  the_lane int, the_priority int, arrivals pgaq_private.arrival[], front numeric,
  joining_turn bigint
) returns jsonb language plpgsql as $$
declare
  positions jsonb;
  replaced tid[];
begin
  with lines as materialized (
    select t.*, line.tid, coalesce(line.next_turn, joining_turn) as first_turn
    from (
      select a.tenant, a.is_delayed, array_agg(a.id order by a.id) as ids
      from unnest(arrivals) a group by 1, 2) t
    left join pgaq_store.end_of_line(the_lane, the_priority, t.tenant, t.is_delayed, front) line
      on true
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

  perform pgaq_store.forget_last_turns(replaced);
  return positions;
end $$;
