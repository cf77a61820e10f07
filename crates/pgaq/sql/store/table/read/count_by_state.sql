-- Counts up to `count_limit` rows of a lane by state, from position `low` to below `high`.
-- `running` are the open transactions: a mark that names one is taken for a message in flight,
-- which is good enough for a figure. `doubtful` are ready rows whose marks may say otherwise.
create or replace function pgaq_store.tally(the_lane int, low numeric, high numeric, count_limit int, max_attempts int, running xid[])
returns pgaq_private.tally language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  t pgaq_private.tally;
begin
  select count(*) filter (where d.state = 'ready'), count(*) filter (where d.state = 'waiting'),
    count(*) filter (where d.state = 'in flight'), count(*) filter (where d.state = 'dead'), count(*) filter (where d.state = 'processed'),
    min(d.since) filter (where d.state = 'ready' and not d.marked),
    range_agg(numrange(d.pos, d.pos + 1)) filter (where d.state = 'ready' and d.marked),
    false, count(*), min(d.pos), max(d.pos), min(d.delivery), max(d.delivery)
  into t from (
    select pos, delivery, coalesce(due, enqueued_at) as since, xmax <> '0' or failures >= max_attempts as marked, case
      when the_lane < 0 then case when due > clock then 'processed' end
      when leased_until > clock or (xmax <> '0' and xmax = any(running)) then 'in flight'
      when expires_at <= clock or (gated and pgaq_private.has_lost_parent(id)) then 'dead'
      when due > clock or (gated and pgaq_private.is_blocked(id)) then 'waiting'
      else 'ready' end as state
    from pgaq_store.deliveries where lane = the_lane and pos >= low and pos < high order by pos limit count_limit) d;
  return t;
end $$;

-- Counts a lane's first `count_limit` rows by state, and estimates the rest from about as many again.
--
-- The rest is cut into stretches, each within one priority. A stretch's first rows show how many
-- of the queue's delivery numbers belong to it, and its last row how many numbers it spans. That is
-- exact for a plain backlog, and steady enough from one call to the next to take rates from.
create or replace function pgaq_store.count_by_state(q pgaq_private.queues, the_lane int, count_limit int, running xid[])
returns pgaq_private.tally language plpgsql as $$
declare
  cuts constant int := least(16, 1 + count_limit / 500);
  sample_size constant int := greatest(16, count_limit / 32);
  total pgaq_private.tally := pgaq_store.tally(the_lane, -1e30, 1e30, count_limit, q.max_attempts, running);
  sample pgaq_private.tally;
  low numeric := total.last_pos + 1;
  level_end numeric;
  high numeric;
  first_row record;
  last_row record;
  weight numeric;
  priorities_left int := 4 + cuts;
  priorities_each numeric := 1;
begin
  while total.seen = count_limit and priorities_left > 0 loop
    select pos, pos - id as base into first_row from pgaq_store.deliveries where lane = the_lane and pos >= low order by pos limit 1;
    exit when not found;
    total.estimated := true;
    low := first_row.pos;
    priorities_left := priorities_left - 1;
    if priorities_left = 0 then  -- this one stands for all that follow, taken to be as far apart
      select least(1000, 1 + (pos - id - first_row.base) / greatest(1e19, (first_row.pos - total.last_pos) / (3 + cuts)))
      into priorities_each from pgaq_store.deliveries where lane = the_lane order by pos desc limit 1;
    end if;
    select pos + 1 into level_end from pgaq_store.deliveries where lane = the_lane and pos < first_row.base + 1e19 order by pos desc limit 1;

    for cuts_left in reverse cuts..1 loop
      high := low + ceil((level_end - low) / cuts_left);
      sample := pgaq_store.tally(the_lane, low, high, sample_size, q.max_attempts, running);
      weight := priorities_each;
      if sample.seen = sample_size then
        select pos, delivery into last_row from pgaq_store.deliveries where lane = the_lane and pos < high order by pos desc limit 1;
        weight := weight * greatest(1, (1 + (sample.seen - 1) * case
          when sample.first_delivery > 0 and last_row.delivery >= sample.last_delivery and sample.last_delivery > sample.first_delivery
            then (last_row.delivery - sample.first_delivery)::numeric / (sample.last_delivery - sample.first_delivery)
          else (last_row.pos - sample.first_pos) / nullif(sample.last_pos - sample.first_pos, 0) end) / sample.seen);  -- rewritten rows
      end if;
      total.ready := total.ready + sample.ready * weight;
      total.waiting := total.waiting + sample.waiting * weight;
      total.in_flight := total.in_flight + sample.in_flight * weight;
      total.dead := total.dead + sample.dead * weight;
      total.processed := total.processed + sample.processed * weight;
      total.oldest_ready_at := least(total.oldest_ready_at, sample.oldest_ready_at);
      low := high;
    end loop;
  end loop;

  if total.doubtful is not null then
    select total.ready - count(*) filter (where i.state in ('dead', 'waiting')), total.waiting + count(*) filter (where i.state = 'waiting'),
      total.dead + count(*) filter (where i.state = 'dead'),
      least(total.oldest_ready_at, min(coalesce((i.message).ready_at, (i.message).enqueued_at)) filter (where i.state = 'ready'))
    into total.ready, total.waiting, total.dead, total.oldest_ready_at
    from pgaq_store.inspect(q, the_lane, total.doubtful, null, null) i;
  end if;
  return total;
end $$;

-- Counts the dead letters in an exception queue by where they died: up to `count_limit` of each
-- queue's, and the rest by the span of their ids.
create or replace function pgaq_store.count_dead(q pgaq_private.queues, count_limit int, only_died_in int)
returns table (queue_id int, consumer text, dead bigint, estimated boolean) language plpgsql stable as $$
declare
  origin int := coalesce(only_died_in - 1, 0);
begin
  loop
    select died_in into origin from pgaq_store.deliveries where track = q.lane and died_in > origin order by died_in limit 1;
    exit when origin is null or origin > only_died_in;
    return query
      select origin, g.name, (g.size * case when g.last_pos > g.high and g.last_pos - g.low < 1e18
        then coalesce((1 + (g.seen - 1) * (g.last_pos - g.low) / nullif(g.high - g.low, 0)) / g.seen, 1) else 1 end)::bigint, g.last_pos > g.high
      from (
        select (d.death).consumer as name, count(*) as size, sum(count(*)) over () as seen, min(min(d.pos)) over () as low, max(max(d.pos)) over () as high,
          (select pos from pgaq_store.deliveries where track = q.lane and died_in = origin order by pos desc limit 1) as last_pos
        from (select pos, death from pgaq_store.deliveries where track = q.lane and died_in = origin order by pos limit count_limit) d
        group by 1) g;
  end loop;
end $$;

-- Whether a lane has rows that only housekeeping will move or delete.
create or replace function pgaq_store.has_chores(q pgaq_private.queues, the_lane int) returns boolean
language plpgsql stable as $$
begin
  return (select true from pgaq_store.deliveries where track = the_lane and expires_at <= now() order by expires_at limit 1) is not null
    or (select true from pgaq_store.deliveries where track = -the_lane and due <= now() order by due limit 1) is not null;
end $$;

-- The lanes that have rows in q's table.
create or replace function pgaq_store.lanes_present(q pgaq_private.queues) returns setof int
language plpgsql stable as $$
begin
  return query
    with recursive present (lane) as (
      select min(lane) from pgaq_store.deliveries
      union all
      select (select min(d.lane) from pgaq_store.deliveries d where d.lane > p.lane) from present p where p.lane is not null)
    select lane from present where lane is not null;
end $$;
