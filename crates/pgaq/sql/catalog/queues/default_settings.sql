-- The settings that pgaq.alter_queue can change, with the values to which it resets them.
create or replace function pgaq_private.default_settings() returns jsonb
language sql immutable as $$
  select '{
    "max_attempts": 6, "retry_delay": "0", "retry_backoff": 1, "max_retry_delay": "1 hour",
    "retention": "0", "exception_queue": null, "hold_limit": null, "discard_unrouted": false,
    "dedup_window": "1 hour", "comment": null, "rate_limit": null, "rate_period": "1 second",
    "max_running": null, "max_running_per_tenant": null, "fair": false, "retry_jitter": 0,
    "history": "0"
  }'::jsonb
$$;
