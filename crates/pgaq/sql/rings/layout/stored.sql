-- Those of a bounded set of positions that hold a message: for the reader in `lane`, or for anyone.
-- Positions in a segment that cannot be looked at count as `if_unknown` says. Keeps no lock.
create or replace function pgaq_private.ring_stored(r pgaq_private.rings, positions int8multirange, lane int, if_unknown boolean)
returns int8multirange language plpgsql stable set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
declare
  p record;
  found_here int8multirange;
  stored int8multirange := '{}'::int8multirange;
begin
  if isempty(positions) then
    return stored;
  end if;
  for p in select c.piece, pgaq_private.ring_segment_to_read(r.id, c.segment) as segment from pgaq_private.ring_pieces(r, positions) c loop
    -- Consecutive positions lie at the same distance from their row numbers.
    execute format($q$
      select coalesce(range_agg(run), '{}') from unnest($1) w, lateral (
        select int8range(min(pos), max(pos) + 1) from (
          select pos, pos - row_number() over (order by pos rows unbounded preceding) as distance
          from %s e where pos >= lower(w) and pos < upper(w) and (only_for <> $2) is not true) e
        group by distance) runs (run)
    $q$, pgaq_private.ring_source(r, p.segment)) into found_here using p.piece, lane;
    stored := stored + case when if_unknown and p.segment is null then p.piece else found_here end;
  end loop;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return stored;
end $$;

-- Those of these positions at which no message will ever appear. Needs READ COMMITTED.
create or replace function pgaq_private.ring_burnt(r pgaq_private.rings, positions int8multirange, lane int) returns int8multirange
language plpgsql as $$
begin
  if isempty(positions) then
    return positions;
  end if;
  positions := positions * pgaq_private.span(null, pgaq_private.ring_horizon(r));
  return (select positions - pgaq_private.ring_stored(r, positions, lane, if_unknown => true));  -- under a later snapshot
end $$;
