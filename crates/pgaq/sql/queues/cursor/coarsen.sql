-- Bridges the narrowest gaps until few ranges are left: every dequeue reads them all.
create or replace function pgaq_private.coarsen(ranges nummultirange) returns nummultirange
language plpgsql immutable as $$
begin
  if pg_column_size(ranges) < 2000 then
    return ranges;
  end if;
  return nummultirange(range_merge(ranges)) - (
    select coalesce(range_agg(gap), '{}') from (
      select gap from unnest(nummultirange(range_merge(ranges)) - ranges) gap order by upper(gap) - lower(gap) desc limit 48) widest);
end $$;
