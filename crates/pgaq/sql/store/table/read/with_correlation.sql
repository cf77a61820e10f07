-- Narrows ranges to where a correlation can be found, as far as its index can tell. The caller must
-- still compare each row with the pattern.
create or replace function pgaq_store.with_correlation(
  the_lane int, ranges nummultirange, pattern text
) returns nummultirange language plpgsql stable as $$
declare
  -- A correlation that is commoner than this is found soon enough by reading on.
  matches constant int := 100;
begin
  if not pgaq_private.is_literal(pattern) then
    return ranges;
  end if;
  return pgaq_store.first_matches(the_lane, ranges, pattern, matches, 'infinity');
end $$;

-- The part of `ranges` that may hold rows which match the pattern and are due by `horizon`: the
-- positions of the first so many `matches`, and all that comes after the last of those.
create or replace function pgaq_store.first_matches(
  the_lane int, ranges nummultirange, pattern text, matches int, horizon timestamptz
) returns nummultirange language plpgsql stable as $$
declare
  positions numeric[];
begin
  if pgaq_private.is_literal(pattern) then
    positions := array(
      select d.pos from unnest(ranges) r, lateral (
        select pos from pgaq_store.deliveries
        where track = the_lane and correlation = pattern and pos >= lower(r) and pos < upper(r)
          and pgaq_private.is_due(due, horizon)
        order by pos limit matches) d
      limit matches);
  else
    positions := array(
      select d.pos from unnest(ranges) r, lateral (
        select pos from pgaq_store.deliveries
        where lane = the_lane and pos >= lower(r) and pos < upper(r) and correlation like pattern
          and pgaq_private.is_due(due, horizon)
        order by pos limit matches) d
      limit matches);
  end if;
  return ranges * (
    select coalesce(range_agg(numrange(pos, case when n < matches then pos + 1 end)), '{}')
    from unnest(positions) with ordinality found (pos, n));
end $$;
