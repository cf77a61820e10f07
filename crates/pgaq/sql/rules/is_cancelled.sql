-- Whether a row is only left of a job that was cancelled while it ran; see
-- store/table/receipts/cancel_leases.sql.
create or replace function pgaq_private.is_cancelled(death pgaq_private.death)
returns boolean language sql immutable as $$
  select death.reason is not distinct from 'cancelled'
$$;
