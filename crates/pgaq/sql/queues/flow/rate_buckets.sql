-- A rate limit must count deliveries that roll back, so its counts are kept in sequences.
--
-- The simple way is one counter for each period. But then a burst at the end of one period and
-- another at the start of the next pass the limit together. A list of every delivery's time would
-- be exact, and has no bound. So each consumer has a circle of buckets, each for a slice of time.
-- A bucket holds a count and the time of the last delivery in it, and counts in full until a period
-- after that time. It errs only towards waiting, and by at most a slice.
--
-- A bucket is one word: milliseconds since 1970 in the top 42 bits, and the count in the low 21.

create or replace function pgaq_private.rate_bucket_count()
returns int language sql immutable as $$
  select 32  -- so that a slice is about 3% of the period
$$;

create or replace function pgaq_private.rate_bucket_name(queue_id int, consumer_id int, bucket int)
returns text language sql immutable as $$
  select 'pgaq_store.q' || queue_id::text || '_rate_' || coalesce(consumer_id, 0)::text
    || '_' || bucket::text
$$;

create or replace function pgaq_private.in_milliseconds(at timestamptz)
returns float8 language sql stable as $$
  select date_part('epoch', at) * 1000
$$;

create or replace function pgaq_private.rate_period_ms(q pgaq_private.queues)
returns float8 language sql immutable as $$
  select date_part('epoch', q.rate_period) * 1000
$$;

-- The bucket for this moment. One bucket more than a period needs lets it expire before its turn.
create or replace function pgaq_private.rate_bucket_at(q pgaq_private.queues, ms float8)
returns int language sql immutable as $$
  select (floor(ms * (pgaq_private.rate_bucket_count() - 1) / pgaq_private.rate_period_ms(q))
    ::numeric % pgaq_private.rate_bucket_count())::int
$$;

-- Those of the buckets from `first` to `last` that still count at `now_ms`. One that lies far ahead
-- was written before the clock was set back. As an SQL function it would be planned at every take.
create or replace function pgaq_private.live_rate_buckets(
  q pgaq_private.queues, consumer_id int, now_ms float8, first int default 0,
  last int default pgaq_private.rate_bucket_count() - 1
) returns table (last_ms bigint, deliveries int) language plpgsql rows 32 as $$
declare
  period_ms constant float8 := pgaq_private.rate_period_ms(q);
  word bigint;
begin
  for bucket in first..last loop
    word := pg_sequence_last_value(
      pgaq_private.rate_bucket_name(q.id, consumer_id, bucket)::regclass);
    last_ms := word >> 21;
    if abs(last_ms - now_ms) < period_ms then
      deliveries := word & 2097151;
      return next;
    end if;
  end loop;
end $$;

create or replace function pgaq_private.write_rate_bucket(
  q pgaq_private.queues, consumer_id int, bucket int, last_ms float8, deliveries int
) returns bigint language sql as $$
  select setval(pgaq_private.rate_bucket_name(q.id, consumer_id, bucket)::regclass,
    (ceil(last_ms)::bigint << 21) | least(greatest(deliveries, 0), 2097151))
$$;

-- Makes a consumer's buckets, unless it has them.
create or replace function pgaq_private.create_rate_buckets(queue_id int, consumer_id int)
returns void language plpgsql as $$
declare
  name text;
begin
  for bucket in 0..pgaq_private.bucket_of_refusals() loop
    name := pgaq_private.rate_bucket_name(queue_id, consumer_id, bucket);
    continue when to_regclass(name) is not null;
    execute format('create sequence %s minvalue 0', name);
    perform pgaq_private.revoke_defaults('sequence', name);
  end loop;
end $$;

-- The buckets that a consumer has. They stay when its limit is lifted, since to drop them would
-- wait for its open transactions.
create or replace function pgaq_private.rate_buckets_of(queue_id int, consumer_id int)
returns setof regclass language sql stable as $$
  select name from generate_series(0, pgaq_private.bucket_of_refusals()) bucket,
    to_regclass(pgaq_private.rate_bucket_name(queue_id, consumer_id, bucket)) name
  where name is not null
$$;

create or replace function pgaq_private.drop_rate_buckets(queue_id int, consumer_id int)
returns void language plpgsql as $$
declare
  names constant text := (
    select string_agg(name::text, ', ')
    from pgaq_private.rate_buckets_of(queue_id, consumer_id) name);
begin
  if names is not null then
    execute 'drop sequence ' || names;
  end if;
end $$;

-- For pgaq.reset.
create or replace function pgaq_private.empty_rate_buckets()
returns void language plpgsql as $$
begin
  perform setval(bucket, 0)
  from pgaq_private.queues q left join pgaq_private.consumers c on c.queue_id = q.id,
    pgaq_private.rate_buckets_of(q.id, c.id) bucket
  where q.rate_limit is not null;
end $$;
