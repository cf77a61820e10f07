-- Whether a lane has rows that only housekeeping will move or delete: some have expired, or are
-- past their retention. Each probe is ordered so that it keeps to its index.
create or replace function pgaq_store.has_chores(q pgaq_private.queues, the_lane int)
returns boolean language plpgsql stable as $$
begin
  return coalesce(
    (select true from pgaq_store.deliveries
     where track = the_lane and pgaq_private.has_expired(expires_at, now())
     order by expires_at limit 1),
    (select true from pgaq_store.deliveries
     where track = -the_lane and pgaq_private.has_come_due(due, now())
     order by due limit 1),
    false);
end $$;
