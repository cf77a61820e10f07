-- Whether a lane has a message that is held, leased or to be retried. A rewritten row has a due
-- time, so the second probe finds those that lie outside the cursor's ranges.
create or replace function pgaq_store.has_unfinished(q pgaq_private.queues, the_lane int) returns boolean
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  ranges constant nummultirange := pgaq_store.live_ranges(q, the_lane);
begin
  return exists (
    select from unnest(ranges) r, lateral (
      select from pgaq_store.deliveries
      where lane = the_lane and pos >= lower(r) and pos < upper(r) and xmax <> '0'
        and coalesce(due <= clock, true) and coalesce(expires_at > clock, true) limit 1) d
  ) or exists (
    select from pgaq_store.deliveries
    where track = the_lane and due is not null and failures > 0 and (coalesce(expires_at > clock, true) or leased_until > clock));
end $$;
