-- Narrows ranges to where a correlation can be found, as far as its index can tell.
create or replace function pgaq_store.with_correlation(the_lane int, ranges nummultirange, pattern text) returns nummultirange
language plpgsql stable as $$
begin
  if not pgaq_private.is_literal(pattern) then
    return ranges;
  end if;
  return ranges * (
    select coalesce(range_agg(numrange(pos, case when n < 100 then pos + 1 end)), '{}') from (
      select pos, row_number() over (order by pos) as n from pgaq_store.deliveries
      where track = the_lane and correlation = pattern and pos >= lower(ranges) order by pos limit 100) first_matches);
end $$;
