-- See store/table/cursor/find_gaps.sql.

-- A gap costs each search for a head one more probe. That is about what it costs to walk the dead
-- rows of this many ids.
create or replace function pgaq_private.narrowest_gap()
returns int language sql immutable as $$
  select 500
$$;

create or replace function pgaq_private.max_gaps()
returns int language sql immutable as $$
  select 8
$$;

-- These ids in stretches that are cut where a gap may be hiding: at `gap_end`, and in the middle of
-- each wide stretch below that, as long as there is room for more gaps.
create or replace function pgaq_private.stretches_to_shrink(ids int8multirange, gap_end bigint)
returns setof int8range language plpgsql immutable as $$
declare
  has_room constant boolean := (select count(*) from unnest(ids)) <= pgaq_private.max_gaps();
  stretch int8range;
  middle bigint;
begin
  for stretch in select unnest(ids * int8multirange(int8range(null, gap_end))) loop
    if has_room and upper(stretch) - lower(stretch) > pgaq_private.narrowest_gap() then
      middle := lower(stretch) + (upper(stretch) - lower(stretch)) / 2;
      return next int8range(lower(stretch), middle);
      return next int8range(middle, upper(stretch));
    else
      return next stretch;
    end if;
  end loop;
  return query select unnest(ids * int8multirange(int8range(gap_end, null)));
end $$;

-- The cursor with a `gated_from` and gaps that leave room for at least these ids.
create or replace function pgaq_private.with_gated_ids(c pgaq_private.cursor, ids int8multirange)
returns pgaq_private.cursor language plpgsql stable as $$
declare
  gaps int8multirange := multirange(range_merge(ids)) - ids;
begin
  if isempty(ids) then  -- No gated row is left, and so no hint on those is kept.
    c.gated_from := null;
    c.keys := pgaq_private.with_hint(null, 'tenants', c.keys -> 'tenants');
    return c;
  elsif not isempty(gaps) then
    select range_agg(gap) into gaps from (
      select gap from unnest(gaps) gap
      where upper(gap) - lower(gap) >= pgaq_private.narrowest_gap()
      order by upper(gap) - lower(gap) desc limit pgaq_private.max_gaps()) widest;
  end if;
  c.gated_from := lower(ids);
  c.keys := pgaq_private.with_hint(c.keys, 'gaps', to_jsonb(nullif(gaps, '{}')));
  return c;
end $$;
