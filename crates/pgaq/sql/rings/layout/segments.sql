-- Positions go round six segments. Four hold the capacity, one is being filled, and the one after
-- that is the spare, which is emptied before the writers reach it. The least size keeps a small
-- ring from truncating all the time.
create or replace function pgaq_private.ring_segment_size(capacity bigint) returns bigint
language sql immutable as $$ select greatest((capacity + 3) / 4, 256) $$;

create or replace function pgaq_private.ring_segment(segment_size bigint, pos bigint) returns int
language sql immutable as $$ select (pos / segment_size % 6)::int $$;

create or replace function pgaq_private.ring_segment_end(segment_size bigint, pos bigint) returns bigint
language sql immutable as $$ select (pos / segment_size + 1) * segment_size - 1 $$;

-- The part of a set of positions that lies with its first in one lap of one segment.
create or replace function pgaq_private.ring_first_piece(segment_size bigint, positions int8multirange) returns int8multirange
language sql immutable as $$
  select positions * int8multirange(int8range(null, (lower(positions) / segment_size + 1) * segment_size))
$$;

-- Cuts a bounded set of positions at the segments' edges, in order.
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

-- `part` is 'main', 'alternate' or 'journal' with a segment, or 'spill' without.
create or replace function pgaq_private.ring_table(ring_id int, part text, segment int default null) returns text
language sql immutable as $$ select 'pgaq_store.r' || ring_id::text || '_' || part || coalesce('_' || segment::text, '') $$;

create or replace function pgaq_private.ring_parts(r pgaq_private.rings)
returns table (relation text, part text, segment int, tablespace name) language sql immutable as $$
  select pgaq_private.ring_table(r.id, p.part, s), p.part, s, p.tablespace
  from (values ('main', r.tablespace), ('alternate', r.alternate_tablespace), ('journal', null)) p (part, tablespace), generate_series(0, 5) s
  where p.part <> 'alternate' or r.alternate_tablespace is not null
  union all
  select pgaq_private.ring_table(r.id, 'spill'), 'spill', null, null
$$;

create or replace function pgaq_private.ring_side(r pgaq_private.rings) returns text
language sql as $$ select case pg_sequence_last_value(r.switched) when 1 then 'alternate' else 'main' end $$;

-- A subquery over every table that may hold a segment's messages; for null, over the spill table alone.
create or replace function pgaq_private.ring_source(r pgaq_private.rings, segment int) returns text
language sql stable as $$
  select '(table ' || concat_ws(' union all table ', pgaq_private.ring_table(r.id, 'spill'),
    case when segment is not null then pgaq_private.ring_table(r.id, 'main', segment) end,
    case when segment is not null and r.alternate_tablespace is not null then pgaq_private.ring_table(r.id, 'alternate', segment) end) || ')'
$$;

-- The segment, locked for reading, or null. One that some open transaction is emptying holds no
-- message that is wanted, so it is left out rather than waited for.
create or replace function pgaq_private.ring_segment_to_read(ring_id int, segment int) returns int
language plpgsql stable as $$
begin
  if pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('segment_read'), ring_id * 6 + segment) then
    return segment;
  elsif pgaq_private.emptier_has_ended(ring_id, segment) then
    perform pg_advisory_xact_lock_shared(pgaq_private.lock_class('segment_read'), ring_id * 6 + segment);
    return segment;
  end if;
  return null;
end $$;

-- Locks a segment for writing. False means that whoever emptied it stays open, and the spill table must do.
create or replace function pgaq_private.ring_segment_is_open(ring_id int, segment int) returns boolean
language sql as $$
  select pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('segment_write'), ring_id * 6 + segment) or pgaq_private.outwait_emptier(ring_id, segment)
$$;

create or replace function pgaq_private.ring_segment_count() returns int
language sql immutable as $$ select 6 $$;
