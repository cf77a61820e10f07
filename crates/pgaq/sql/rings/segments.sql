-- Positions go round six segments. Four hold the capacity, one is being filled, and the one after
-- that is the *spare*, which is truncated before the writers reach it. One round is a *lap*.
-- Stored rings depend on these numbers.
create or replace function pgaq_private.ring_segment_count()
returns int language sql immutable as $$
  select 6
$$;

-- A quarter of the capacity. The least size keeps a small ring from truncating all the time.
create or replace function pgaq_private.ring_segment_size(capacity bigint)
returns bigint language sql immutable as $$
  select greatest((capacity + 3) / 4, 256)
$$;

-- How many positions make a lap.
create or replace function pgaq_private.ring_lap(r pgaq_private.rings)
returns bigint language sql immutable as $$
  select r.segment_size * pgaq_private.ring_segment_count()
$$;

-- The segments' numbers, from 0.
create or replace function pgaq_private.ring_segments()
returns setof int language sql immutable as $$
  select generate_series(0, pgaq_private.ring_segment_count() - 1)
$$;

-- The segment in which a position lies.
create or replace function pgaq_private.ring_segment(segment_size bigint, pos bigint)
returns int language sql immutable as $$
  select (pos / segment_size % pgaq_private.ring_segment_count())::int
$$;

-- The first and the last position that lie with this one in its segment, on its lap.
create or replace function pgaq_private.ring_segment_start(segment_size bigint, pos bigint)
returns bigint language sql immutable as $$
  select pos / segment_size * segment_size
$$;

create or replace function pgaq_private.ring_segment_end(segment_size bigint, pos bigint)
returns bigint language sql immutable as $$
  select (pos / segment_size + 1) * segment_size - 1
$$;

-- The first *piece* of a set of positions: what lies with its first in one lap of one segment.
create or replace function pgaq_private.ring_first_piece(
  segment_size bigint, positions int8multirange
) returns int8multirange language sql immutable as $$
  select positions * int8multirange(
    int8range(null, pgaq_private.ring_segment_end(segment_size, lower(positions)) + 1))
$$;

-- Cuts a bounded set of positions into its pieces, in order.
create or replace function pgaq_private.ring_pieces(r pgaq_private.rings, positions int8multirange)
returns table (segment int, piece int8multirange) language plpgsql immutable as $$
begin
  while not isempty(positions) loop
    segment := pgaq_private.ring_segment(r.segment_size, lower(positions));
    piece := pgaq_private.ring_first_piece(r.segment_size, positions);
    positions := positions - piece;
    return next;
  end loop;
end $$;

-- Whether any of these positions lies in a segment. A set with no bound lies in all of them.
create or replace function pgaq_private.lies_in_segment(
  r pgaq_private.rings, positions int8multirange, segment int
) returns boolean language plpgsql immutable as $$
declare
  segments constant int := pgaq_private.ring_segment_count();
begin
  -- Compare how many segments on this one is from the start of a run with how many the run crosses.
  return exists (
    select from unnest(positions) run
    where lower_inf(run) or upper_inf(run)
      or (segment + segments - pgaq_private.ring_segment(r.segment_size, lower(run))) % segments
        <= (upper(run) - 1) / r.segment_size - lower(run) / r.segment_size);
end $$;
