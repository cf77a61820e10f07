-- Samples from which to estimate the rows of a lane `within` some positions. Each is a short span
-- of positions, and its weight says how many rows each of its rows stands for. With an `origin`,
-- only the dead letters of that queue count. The samples are the same from one call to the next,
-- so the estimates are steady enough to take rates from.
--
-- The simple way is to scale the first rows up to the span of all the ids. But ids have gaps: all
-- queues draw on one sequence, and messages leave. Priorities are gaps too, and far larger ones.
-- So the widest stretch is halved again and again, and each half shrinks to the rows that it has.
-- A large gap soon falls between two stretches, where it counts for nothing.
create or replace function pgaq_store.samples(
  the_lane int, origin int, within numrange, count_limit int
) returns table (span numrange, weight numeric) language plpgsql stable as $$
declare
  -- Together the samples are about as large as the limit. Fewer rows or stretches than these
  -- minimums would give wild figures.
  max_stretches constant int := least(32, 4 + count_limit / 100);
  sample_size constant int := greatest(16, count_limit / 32);
  stretches numrange[] := array_remove(array[pgaq_store.occupied(the_lane, origin, within)], null);
  widest numrange;
  middle numeric;
begin
  while cardinality(stretches) between 1 and max_stretches - 1 loop
    widest := (select s from unnest(stretches) s order by upper(s) - lower(s) desc limit 1);
    exit when upper(widest) - lower(widest) <= sample_size;
    middle := div(lower(widest) + upper(widest), 2);
    stretches := array_remove(stretches, widest)
      || pgaq_store.occupied(the_lane, origin, numrange(lower(widest), middle))
      || pgaq_store.occupied(the_lane, origin, numrange(middle, upper(widest)));
  end loop;

  return query
    select sample.*
    from unnest(stretches) s, pgaq_store.sample_of(the_lane, origin, s, sample_size) sample;
end $$;

-- The first rows of a stretch, and how many rows each of them stands for.
create or replace function pgaq_store.sample_of(
  the_lane int, origin int, stretch numrange, sample_size int, out span numrange, out weight numeric
) language plpgsql stable as $$
declare
  -- This keeps one stray priority from multiplying a count without end.
  max_priorities constant int := 1000;
  -- Those of a tenant's backlog; see pgaq_private.nth_turn.
  turns_apart constant int := 2;
  first_row record;
  next_priority numeric;
  last_row record;
  sample record;
  scale numeric;
begin
  -- 1. A stretch may still span several priorities. Its first then stands for all, which are taken
  -- to be as far apart as its first two. So it is with the turns of a fair queue.
  select * into first_row from pgaq_store.first_rows(the_lane, origin, stretch, 1);
  select * into last_row from pgaq_store.last_row(the_lane, origin, stretch);
  weight := 1;
  if last_row.base > first_row.base then
    next_priority := first_row.base + pgaq_private.position(1, 0);
    select case
      when pgaq_private.priority_at(first_row.pos) = pgaq_private.priority_at(last_row.pos)
        then 1 + pgaq_private.distance(first_row.pos, last_row.pos)
          / greatest(turns_apart, pgaq_private.distance(first_row.pos, r.pos))
      else least(max_priorities, 1 + (last_row.base - first_row.base) / (r.base - first_row.base))
    end
    into weight
    from pgaq_store.first_rows(the_lane, origin, numrange(next_priority, upper(stretch)), 1) r;
    stretch := numrange(lower(stretch), next_priority);
    select * into last_row from pgaq_store.last_row(the_lane, origin, stretch);
  end if;

  -- 2. Take the sample. It may be the whole stretch.
  select count(*) as size, count(distinct pos) as positions, min(pos) as first_pos,
    max(pos) as last_pos, min(delivery) as first_delivery, max(delivery) as last_delivery
  into sample from pgaq_store.first_rows(the_lane, origin, stretch, sample_size);
  span := numrange(sample.first_pos, sample.last_pos + 1);
  if sample.last_pos = last_row.pos then
    return;
  end if;

  -- 3. Scale it up. Delivery numbers are the queue's own, so other queues leave no gaps in them,
  -- and for a plain backlog the result is exact. Rewritten rows have numbers that are out of order.
  -- Dead letters that share positions have them in no order at all, so there the positions count.
  if sample.positions < sample.size then
    weight := weight * (last_row.pos + 1 - sample.first_pos) / (upper(span) - sample.first_pos);
    return;
  elsif 0 < sample.first_delivery and sample.last_delivery <= last_row.delivery then
    scale := (last_row.delivery - sample.first_delivery)::numeric
      / nullif(sample.last_delivery - sample.first_delivery, 0);
  else
    scale := (last_row.pos - sample.first_pos) / nullif(sample.last_pos - sample.first_pos, 0);
  end if;
  -- What is scaled is the steps between rows, of which there is one fewer than there are rows.
  weight := weight * greatest(1, (1 + (sample.size - 1) * scale) / sample.size);
end $$;

-- A stretch cut down to its first and last row, or null if it has none.
create or replace function pgaq_store.occupied(the_lane int, origin int, stretch numrange)
returns numrange language plpgsql stable as $$
begin
  return (
    select numrange(first_row.pos, last_row.pos + 1)
    from pgaq_store.first_rows(the_lane, origin, stretch, 1) first_row,
      pgaq_store.last_row(the_lane, origin, stretch) last_row);
end $$;

-- The two ends of a stretch. A row's `base` is where the positions of its priority begin. Dead
-- letters have an index of their own, so each of these has one query for them and one for a lane.
create or replace function pgaq_store.first_rows(
  the_lane int, origin int, stretch numrange, max_rows int
) returns table (pos numeric, base numeric, delivery bigint) language sql stable as $$
  (select d.pos, d.pos - d.id, d.delivery from pgaq_store.deliveries d
   where origin is null and d.lane = the_lane and d.pos >= lower(stretch) and d.pos < upper(stretch)
   order by d.pos limit max_rows)
  union all
  (select d.pos, d.pos - d.id, d.delivery from pgaq_store.deliveries d
   where origin is not null and d.track = the_lane and d.died_in = origin
     and d.pos >= lower(stretch) and d.pos < upper(stretch)
   order by d.pos limit max_rows)
$$;

create or replace function pgaq_store.last_row(the_lane int, origin int, stretch numrange)
returns table (pos numeric, base numeric, delivery bigint) language sql stable as $$
  (select d.pos, d.pos - d.id, d.delivery from pgaq_store.deliveries d
   where origin is null and d.lane = the_lane and d.pos >= lower(stretch) and d.pos < upper(stretch)
   order by d.pos desc limit 1)
  union all
  (select d.pos, d.pos - d.id, d.delivery from pgaq_store.deliveries d
   where origin is not null and d.track = the_lane and d.died_in = origin
     and d.pos >= lower(stretch) and d.pos < upper(stretch)
   order by d.pos desc limit 1)
$$;
