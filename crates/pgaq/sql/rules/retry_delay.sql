-- How long message `id` waits after this many failures.
create or replace function pgaq_private.retry_delay(q pgaq_private.queues, failures int, id bigint)
returns interval language sql immutable as $$
  select case when q.retry_delay = interval '0' then interval '0'
    else pgaq_private.jittered_delay(q, failures, id) end
$$;

-- Jitter adds to the backoff, so that no retry comes before retry_delay. Near the cap it starts
-- lower, so that the waits are still spread and none passes the cap.
--
-- A due time is worked out many times before it is stored, by any connection. So chance comes from
-- a hash of the message and the attempt.
create or replace function pgaq_private.jittered_delay(
  q pgaq_private.queues, failures int, id bigint
) returns interval language plpgsql immutable as $$
declare
  steps constant int := 1 << 20;
  chance constant float8 := (hashint8extended(id, failures) & (steps - 1))::float8 / steps;
  shortest constant interval := greatest(q.retry_delay,
    least(pgaq_private.backoff(q, failures), q.max_retry_delay / (1 + q.retry_jitter)));
begin
  return make_interval(secs => date_part('epoch', shortest) * (1 + q.retry_jitter * chance));
end $$;

-- The wait without jitter. The cap never cuts the first delay short. The exponent stops at 100, far
-- past any cap, so that the product cannot overflow.
create or replace function pgaq_private.backoff(q pgaq_private.queues, failures int)
returns interval language sql immutable as $$
  select make_interval(secs => least(
    date_part('epoch', q.retry_delay)
      * exp(least(ln(q.retry_backoff) * (failures - 1), 100)),
    date_part('epoch', greatest(q.max_retry_delay, q.retry_delay))))
$$;
