-- If every throttled worker wakes for each place that comes free, most of them wake in vain. That
-- happens when deliveries are spread evenly over the period, where 16 workers make 3 calls a job.
-- To wait for a fixed share of the limit would slow a few workers, who cannot use it all at once.
--
-- So refusals are counted. Those that wait for the same bucket to expire are a round, and the size
-- of the last round says how many are waiting: the crowd. It sleeps until there is room for all.
-- That gathers the deliveries into fewer bursts, which recur a period apart and cost no more rate.
--
-- The counts are in one more bucket. Its time is that of the bucket which the present round waits
-- for, and its count has ten bits for the earlier round and ten for the present one.

create or replace function pgaq_private.bucket_of_refusals()
returns int language sql immutable as $$
  select pgaq_private.rate_bucket_count()
$$;

-- Counting stops here, so that a client which asks in a loop writes little and delays little.
create or replace function pgaq_private.largest_crowd(q pgaq_private.queues)
returns int language sql immutable as $$
  select least(q.rate_limit / 4, 1023)
$$;

-- No longer than a worker usually waits between two polls.
create or replace function pgaq_private.longest_wait_for_crowd_ms()
returns int language sql immutable as $$
  select 250
$$;

-- All null if the last round ended more than a period ago.
create or replace function pgaq_private.read_refusals(
  q pgaq_private.queues, c pgaq_private.consumers, now_ms float8,
  out awaited_ms bigint, out earlier int, out present int
) language plpgsql as $$
begin
  select last_ms, deliveries >> 10, deliveries & 1023 into awaited_ms, earlier, present
  from pgaq_private.live_rate_buckets(q, c.id, now_ms - pgaq_private.rate_period_ms(q),
    pgaq_private.bucket_of_refusals(), pgaq_private.bucket_of_refusals());
end $$;

-- `oldest_ms` is the time of the bucket that expires next. The caller holds the lock.
create or replace function pgaq_private.count_refusal(
  q pgaq_private.queues, c pgaq_private.consumers, oldest_ms bigint, now_ms float8
) returns void language plpgsql as $$
declare
  rounds record := pgaq_private.read_refusals(q, c, now_ms);
begin
  if rounds.awaited_ms is distinct from oldest_ms then
    rounds.earlier := coalesce(rounds.present, 0);
    rounds.present := 0;
  end if;
  if rounds.present < pgaq_private.largest_crowd(q) then
    perform pgaq_private.write_rate_bucket(q, c.id, pgaq_private.bucket_of_refusals(), oldest_ms,
      (rounds.earlier << 10) | (rounds.present + 1));
  end if;
end $$;
