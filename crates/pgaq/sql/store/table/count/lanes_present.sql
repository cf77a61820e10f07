-- The lanes that have rows in a queue table, in order: all, or up to `max_lanes` of those `after`
-- some lane. SELECT DISTINCT would read every row, so this hops through the index from each lane
-- to the next.
create or replace function pgaq_store.lanes_present(
  table_id int, after int default -2147483648, max_lanes int default null
) returns setof int language plpgsql stable as $$
begin
  return query
    with recursive present (lane) as (
      select min(lane) from pgaq_store.deliveries where lane > after
      union all
      select (select min(d.lane) from pgaq_store.deliveries d where d.lane > p.lane)
      from present p where p.lane is not null)
    select lane from present where lane is not null limit max_lanes;
end $$;
