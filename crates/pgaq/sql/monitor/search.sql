-- The parts of pgaq.search_messages. Each gives rows as pgaq_store.search does.

-- What a search finds in a queue's own lanes.
create or replace function pgaq_private.search_queue(
  q pgaq_private.queues, consumer text, f pgaq_private.search
) returns table (place numeric, hit pgaq_private.inspection, looked_at int, name text)
language plpgsql as $$
declare
  c record;
  share pgaq_private.search;
begin
  for c in select * from pgaq_private.lanes_to_search(q, consumer) loop
    share := pgaq_private.with_share_of_time(f, c.lanes_left);
    -- A search by id reads the lane in any case, and meets a dead message on the way.
    if f.id is not null or f.state is null or f.state not in ('processed', 'dead') then
      return query select s.*, c.name from pgaq_store.search(q, c.lane, share, null) s;
    elsif f.state = 'dead' then
      return query
        select s.*, 0, c.name from pgaq_private.search_unmoved_dead(q, c.lane, share) s;
    end if;
    if f.id is not null or f.state = 'processed' then
      return query select s.*, c.name from pgaq_store.search(q, -c.lane, share, null) s;
    end if;
  end loop;
end $$;

-- What a search finds in a ring: what its readers have not read, and the dead among that.
create or replace function pgaq_private.search_ring(
  q pgaq_private.queues, consumer text, f pgaq_private.search
) returns table (place numeric, hit pgaq_private.inspection, looked_at int, name text)
language plpgsql as $$
declare
  c record;
begin
  if f.state is null or f.state = 'ready' then
    for c in select * from pgaq_private.lanes_to_search(q, consumer) loop
      return query select s.*, c.name
      from pgaq_private.ring_search(q, c.lane, pgaq_private.with_share_of_time(f, c.lanes_left)) s;
    end loop;
  end if;
  if f.id is not null or f.state = 'dead' then
    return query
      select dead.place, i, 0, (i.death).consumer
      from pgaq_private.dead_in_ring(q) i, pgaq_private.place_if_found(q, i, f) dead (place)
      where dead.place is not null;
  end if;
end $$;

create or replace function pgaq_private.lanes_to_search(q pgaq_private.queues, consumer text)
returns table (lane int, name text, lanes_left bigint) language sql stable as $$
  select c.lane, c.name, row_number() over (order by c.lane) as lanes_left
  from pgaq_private.consumers_of(q) c where consumer is null or c.name = consumer
  order by lanes_left desc
$$;

-- A page ends where the lane that came least far stopped, so no lane may use up the others' time.
create or replace function pgaq_private.with_share_of_time(f pgaq_private.search, lanes_left bigint)
returns pgaq_private.search language plpgsql as $$
begin
  f.deadline := clock_timestamp() + (f.deadline - clock_timestamp()) / lanes_left;
  return f;
end $$;

-- What a search finds among the dead that still lie in a lane.
create or replace function pgaq_private.search_unmoved_dead(
  q pgaq_private.queues, lane int, f pgaq_private.search
) returns table (place numeric, hit pgaq_private.inspection) language plpgsql as $$
declare
  -- Each is built as a whole message, so no more than the largest page are looked at in one go.
  max_dead constant int := 1000;
  dead constant numeric[] := pgaq_store.next_unmoved_dead(q, lane, f.after, max_dead);
  positions constant nummultirange :=
    (select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from unnest(dead) pos);
  hits int := 0;
begin
  for hit in
    select i.* from pgaq_store.inspect(q, lane, positions, '{dead}', max_dead) i
    order by pgaq_private.place_of(q, i.message)
  loop
    place := pgaq_private.place_if_found(q, hit, f);
    continue when place is null;
    return next;
    hits := hits + 1;
    if hits > f.max_rows then
      return query select place, null::pgaq_private.inspection;
      return;
    end if;
  end loop;
  if cardinality(dead) = max_dead then
    return query select pgaq_private.without_turn(dead[max_dead]), null::pgaq_private.inspection;
  end if;
end $$;

-- The place that a dead message will have among q's dead letters once it has been moved, or null
-- if the search does not ask for it.
create or replace function pgaq_private.place_if_found(
  q pgaq_private.queues, dead pgaq_private.inspection, f pgaq_private.search
) returns numeric language sql stable as $$
  select place
  from pgaq_private.place_of(q, dead.message) place
  where case when f.id is null then place > f.after else (dead.message).id = f.id end
    and pgaq_private.is_sought_dead(f, q.id, dead.message, dead.death)
$$;

create or replace function pgaq_private.place_of(q pgaq_private.queues, m pgaq.message)
returns numeric language sql immutable as $$
  select pgaq_private.position(m.priority * q.by_priority::int, m.id)
$$;
