-- Deletes all that the catalog says about messages, for when every message is gone.
-- How far each route has come stays, since the other end of the route remembers it too.
create or replace function pgaq_private.delete_message_records() returns void
language plpgsql as $$
begin
  delete from pgaq_private.failures;
  delete from pgaq_private.history;
  delete from pgaq_private.dependencies;
  delete from pgaq_private.announcements;
  delete from pgaq_private.key_wakeups;
  delete from pgaq_private.ended_waits;
  delete from pgaq_private.leased_places;
  delete from pgaq_private.last_turns;
  delete from pgaq_private.fronts;
  delete from pgaq_private.dedup_keys;
  delete from pgaq_private.unique_keys;
  delete from pgaq_private.attempt_bounds;
  delete from pgaq_private.addressed;
  delete from pgaq_private.feeders;  -- and their marks
  delete from pgaq_private.callback_notices;
  delete from pgaq_private.trails;
  delete from pgaq_private.sent_early;
  delete from pgaq_private.pauses;
  delete from pgaq_private.trends;
  update pgaq_private.edges set parcel = '[]', parcel_size = 0 where parcel is not null;
  perform pgaq_private.empty_rate_buckets();
end $$;
