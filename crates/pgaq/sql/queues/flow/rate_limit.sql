-- A take reserves its deliveries before it locks any row, since a row that is locked and not
-- delivered would be charged an attempt. Afterwards it gives back what it did not use.
-- The buckets are locked only for a moment each time, so no take waits for another's transaction.

-- Reserves up to `wanted` deliveries. It says how many were `granted`, and when.
create or replace function pgaq_private.reserve_deliveries(
  q pgaq_private.queues, c pgaq_private.consumers, wanted int, out granted int, out at_ms float8
) language plpgsql as $$
declare
  oldest_ms bigint;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('rate'), q.id);
  at_ms := pgaq_private.in_milliseconds(clock_timestamp());
  select greatest(0, least(wanted, q.rate_limit - coalesce(sum(deliveries), 0))), min(last_ms)
  into granted, oldest_ms from pgaq_private.live_rate_buckets(q, c.id, at_ms);
  if granted > 0 then
    perform pgaq_private.count_deliveries(q, c, granted, at_ms);
  else
    perform pgaq_private.count_refusal(q, c, oldest_ms, at_ms);
  end if;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return;
end $$;

-- Replaces a reservation by the deliveries that were made, which count from now.
create or replace function pgaq_private.settle_deliveries(
  q pgaq_private.queues, c pgaq_private.consumers, granted int, at_ms float8, made int
) returns void language plpgsql as $$
declare
  bucket constant int := pgaq_private.rate_bucket_at(q, at_ms);
  now_ms float8;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('rate'), q.id);
  now_ms := pgaq_private.in_milliseconds(clock_timestamp());
  perform pgaq_private.count_deliveries(q, c, made, now_ms);
  -- After a whole period the reservation is gone, and its bucket may hold others' deliveries.
  if now_ms - at_ms < pgaq_private.rate_period_ms(q) then
    perform pgaq_private.write_rate_bucket(q, c.id, bucket, b.last_ms, b.deliveries - granted)
    from pgaq_private.live_rate_buckets(q, c.id, now_ms, bucket, bucket) b;
  end if;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return;
end $$;

-- Adds deliveries to the present bucket. The caller holds the lock.
create or replace function pgaq_private.count_deliveries(
  q pgaq_private.queues, c pgaq_private.consumers, how_many int, now_ms float8
) returns void language plpgsql as $$
declare
  bucket constant int := pgaq_private.rate_bucket_at(q, now_ms);
begin
  if how_many > 0 then
    perform pgaq_private.write_rate_bucket(q, c.id, bucket, now_ms, how_many + coalesce(
      (select deliveries from pgaq_private.live_rate_buckets(q, c.id, now_ms, bucket, bucket)), 0));
  end if;
end $$;

-- When to try again, or null if the rate limit allows a delivery now. There is room for n when the
-- bucket expires which, with all later ones, leaves fewer than n places. A crowd waits a little
-- longer, until there is room for all of it.
create or replace function pgaq_private.rate_limited_until(
  q pgaq_private.queues, c pgaq_private.consumers
) returns timestamptz language plpgsql as $$
declare
  now_ms constant float8 := pgaq_private.in_milliseconds(clock_timestamp());
  crowd int;
  for_one bigint;
  for_all bigint;
begin
  if q.rate_limit is null then
    return null;
  end if;
  crowd := greatest(1, (pgaq_private.read_refusals(q, c, now_ms)).earlier);
  select max(last_ms) filter (where places < 1), max(last_ms) filter (where places < crowd)
  into for_one, for_all
  from (
    select last_ms, q.rate_limit - sum(deliveries) over (order by last_ms desc) as places
    from pgaq_private.live_rate_buckets(q, c.id, now_ms)) b;
  if for_one is null then
    return null;
  end if;
  for_all := least(for_all, for_one + pgaq_private.longest_wait_for_crowd_ms());
  return to_timestamp((for_all + pgaq_private.rate_period_ms(q)) / 1000);
end $$;

-- Whether a consumer takes about all that its rate limit allows. Such a one is not throttled at
-- every moment: each time that a bucket expires, there is room until a worker wakes and uses it.
create or replace function pgaq_private.uses_up_rate(
  q pgaq_private.queues, c pgaq_private.consumers
) returns boolean language plpgsql as $$
declare
  about_all constant float8 := 0.9;
  -- So buckets that have just expired count too, for a minute or for most of a shorter period.
  grace_ms constant float8 := least(60000, pgaq_private.rate_period_ms(q) * 0.9);
begin
  if q.rate_limit is null then
    return false;
  end if;
  return (
    select coalesce(sum(deliveries), 0) >= q.rate_limit * about_all
    from pgaq_private.live_rate_buckets(
      q, c.id, pgaq_private.in_milliseconds(clock_timestamp()) - grace_ms));
end $$;
