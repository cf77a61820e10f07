-- A route is told where a parcel's rows lie, as an array of tids, and hands that back to clear
-- them. For a ring the array has the two bounds of each run of positions, so that the messages need
-- not be read a second time.

-- Null for positions past the 48 bits that a tid has room for. The messages are then found by id.
create or replace function pgaq_private.positions_as_tids(positions int8multirange)
returns tid[] language plpgsql stable as $$
begin
  if upper(positions) >= 1::bigint << 48 then
    return null;
  end if;
  return array(
    select format('(%s,%s)', bound >> 16, bound & 65535)::tid
    from unnest(positions) run, unnest(array[lower(run), upper(run)]) bound order by bound);
end $$;

create or replace function pgaq_private.tids_as_positions(tids tid[])
returns int8multirange language plpgsql stable as $$
declare
  bounds constant bigint[] := array(
    select (p[0]::bigint << 16) + p[1]::bigint from unnest(tids) tid, cast(tid::text as point) p);
begin
  return (
    select range_agg(int8range(bounds[n], bounds[n + 1]))
    from generate_series(1, cardinality(bounds), 2) n);
end $$;
