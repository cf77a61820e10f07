-- How long a message waits after this many failures. The cap never cuts the first delay short.
-- The exponent stops at 100, far past any cap, so that the product cannot overflow.
create or replace function pgaq_private.retry_delay(q pgaq_private.queues, failures int)
returns interval language sql immutable as $$
  select make_interval(secs => least(
    extract(epoch from q.retry_delay)::float8
      * exp(least(ln(q.retry_backoff) * (failures - 1), 100)),
    extract(epoch from greatest(q.max_retry_delay, q.retry_delay))::float8))
$$;
