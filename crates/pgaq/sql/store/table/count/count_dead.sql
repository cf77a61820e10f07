-- Counts the dead letters in exception queue q by the queue and the consumer that they died with,
-- for all queues or `only_died_in` one. Of each queue's, the first `count_limit` are counted and
-- the rest estimated, so that one queue's million cannot hide another's few. A consumer may have
-- several rows, which add up.
create or replace function pgaq_store.count_dead(
  q pgaq_private.queues, count_limit int, only_died_in int
) returns table (queue_id int, consumer text, dead numeric, estimated boolean)
language plpgsql stable as $$
declare
  origin int := coalesce(only_died_in - 1, 0);
  top constant numeric := upper(pgaq_private.all_positions());
  cut numeric;
  sample_limit int;
begin
  loop
    -- 1. Hop through the index to the next queue that has dead letters here.
    select died_in into origin from pgaq_store.deliveries
    where track = q.lane and died_in > origin order by died_in limit 1;
    exit when origin is null or origin > only_died_in;

    -- 2. Find the first position that is past the limit, if any is.
    cut := (
      select pos from pgaq_store.deliveries
      where track = q.lane and died_in = origin and count_limit is not null
      order by pos offset count_limit limit 1);

    -- 3. One message's dead letters share a position, and a sample, which is a 32nd of its limit,
    -- must span several.
    sample_limit := count_limit + 32 * 4 * (
      select greatest(count(*) - 1, 0) from pgaq_store.deliveries
      where track = q.lane and died_in = origin and pos = cut);

    -- 4. Count the rows before it once, and those of each sample by its weight.
    return query
      with spans (span, weight) as (
        select numrange(lower(pgaq_private.all_positions()), coalesce(cut, top)), 1
        union all
        select * from pgaq_store.samples(q.lane, origin, numrange(cut, top), sample_limit)
        where cut is not null)
      select origin, d.consumer, sum(s.weight), cut is not null
      from spans s, lateral (
        select (death).consumer from pgaq_store.deliveries
        where track = q.lane and died_in = origin and pos >= lower(s.span) and pos < upper(s.span)
        offset 0) d
      group by d.consumer;
  end loop;
end $$;
