-- See store/table/cursor/find_gaps.sql.

-- A gap costs each search for a head one more probe. That is about what it costs to walk the dead
-- rows of this many ids.
create or replace function pgaq_private.narrowest_gap()
returns int language sql immutable as $$
  select 500
$$;

-- The cursor with a `gated_from` and gaps that leave room for at least these ids.
create or replace function pgaq_private.with_gated_ids(c pgaq_private.cursor, ids int8multirange)
returns pgaq_private.cursor language plpgsql stable as $$
declare
  max_gaps constant int := 8;
  gaps int8multirange := multirange(range_merge(ids)) - ids;
begin
  if isempty(ids) then  -- No gated row is left, and so there is nothing to note.
    c.gated_from := null;
    c.keys := null;
    return c;
  elsif not isempty(gaps) then
    select range_agg(gap) into gaps from (
      select gap from unnest(gaps) gap
      where upper(gap) - lower(gap) >= pgaq_private.narrowest_gap()
      order by upper(gap) - lower(gap) desc limit max_gaps) widest;
  end if;
  c.gated_from := lower(ids);
  c.keys := pgaq_private.with_note(c.keys, 'gaps', to_jsonb(nullif(gaps, '{}')));
  return c;
end $$;
