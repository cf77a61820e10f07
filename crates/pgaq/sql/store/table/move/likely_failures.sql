-- Where failed and dead rows are likely to lie, found without reading the lane: among its first
-- rows, and wherever a message has expired.
create or replace function pgaq_store.likely_failures(q pgaq_private.queues, the_lane int, live nummultirange) returns nummultirange
language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
begin
  return (
    select coalesce(range_agg(numrange(pos, pos + 1)), '{}') from (
      select pos from (
        select d.* from unnest(live) r, lateral (
          select pos, xmax <> '0' or failures >= q.max_attempts or gated as suspect from pgaq_store.deliveries
          where lane = the_lane and pos >= lower(r) and pos < upper(r) order by pos limit 1000) d
        limit 1000) first_rows
      where suspect
      union all
      (select pos from pgaq_store.deliveries where track = the_lane and expires_at <= clock order by expires_at limit 1000)
    ) found);
end $$;
