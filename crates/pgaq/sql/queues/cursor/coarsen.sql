-- Every dequeue reads all of a cursor's ranges, so they are kept few.

-- The widest 48 of these ranges, or all of them if they are few. Ranges are not cut down until
-- there are about twice as many, which is what 2,000 bytes hold, so that this is seldom needed.
create or replace function pgaq_private.widest_ranges(ranges nummultirange)
returns nummultirange language plpgsql immutable as $$
declare
  max_bytes constant int := 2000;
  kept constant int := 48;
begin
  if pg_column_size(ranges) < max_bytes then
    return ranges;
  end if;
  return (
    select range_agg(r)
    from (select r from unnest(ranges) r order by upper(r) - lower(r) desc limit kept) widest);
end $$;

-- Fewer ranges that cover the same positions and more: the narrowest gaps are bridged.
create or replace function pgaq_private.coarsen(ranges nummultirange)
returns nummultirange language sql immutable as $$
  select multirange(range_merge(ranges))
    - pgaq_private.widest_ranges(multirange(range_merge(ranges)) - ranges)
$$;

-- Rows of one priority share a range if their ids have the same neighbourhood. It spans 128 ids,
-- whose dead rows are cheaper to walk than another range is to probe. It is inlined.
create or replace function pgaq_private.neighbourhood(id bigint)
returns bigint language sql immutable as $$
  select id >> 7
$$;
