-- A row as a consumer gets it. The payload, bytes and headers are passed beside the row, since
-- those of a message with several recipients are in the table of bodies. It is inlined.
create or replace function pgaq_store.message(
  d pgaq_store.deliveries, payload jsonb, bytes bytea, headers jsonb, attempt int,
  grouped boolean, receipt text
) returns pgaq.message language sql immutable as $$
  select row(
    d.id, payload, attempt, d.priority, d.correlation, headers, d.enqueued_at, d.original_id,
    coalesce((d.death).queue, d.original_queue),
    case when not grouped then d.key end,  -- a grouped queue keeps the group's id as the key
    bytes, d.due, d.expires_at,
    case when grouped then d.key::bigint end,
    d.exception_queue, receipt
  )::pgaq.message
$$;
