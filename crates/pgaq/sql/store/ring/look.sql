-- Looks at a ring's tables that are too rare to need a static statement for each segment.

-- Those of a bounded set of positions that hold a message: for the reader in `lane`, or for anyone
-- if that is null. Positions in a segment that cannot be looked at count as `if_unknown` says.
-- Keeps no lock.
create or replace function pgaq_private.ring_stored(
  r pgaq_private.rings, positions int8multirange, lane int, if_unknown boolean
) returns int8multirange language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
declare
  p record;
  segment int;
  found_here int8multirange;
  stored int8multirange := '{}'::int8multirange;
begin
  if isempty(positions) then
    return stored;
  end if;
  for p in select * from pgaq_private.ring_pieces(r, positions) loop
    segment := pgaq_private.ring_segment_to_read(r.id, p.segment);
    -- Within a run, each position lies at the same distance from the count of those up to it.
    execute format($query$
      select coalesce(range_agg(run * wanted), '{}')
      from unnest($1) wanted, lateral (
        select int8range(min(first), max(pos) + 1) from (
          select pos, pos - coalesce(earlier, 0) as first,
            pos - sum(1 + coalesce(earlier, 0)) over (order by pos rows unbounded preceding)
              as distance
          from %s e
          where pgaq_private.ring_entry_overlaps(pos, earlier, wanted)
            and (only_for <> $2) is not true) e
        group by distance) runs (run)
    $query$, pgaq_private.ring_source(r, segment)) into found_here using p.piece, lane;
    stored := stored + case when if_unknown and segment is null then p.piece else found_here end;
  end loop;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return stored;
end $$;

-- The slow half of pgaq_private.ring_batch_that_fits. It measures one entry at a time, and stops
-- at the one that passes the limit. A pack is not compressed, so its size is known unopened.
create or replace function pgaq_private.measure_ring_batch(
  r pgaq_private.rings, lane int, positions int8multirange, batch_size int, only_id bigint,
  pattern text, max_bytes int
) returns int language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
declare
  piece int8multirange;
  segment int;
  messages int := 0;
  bytes bigint := 0;
  messages_here int;
  bytes_here bigint;
begin
  while messages < batch_size and not isempty(positions) loop
    piece := pgaq_private.ring_first_piece(r.segment_size, positions);
    segment := pgaq_private.ring_segment_to_read(
      r.id, pgaq_private.ring_segment(r.segment_size, lower(piece)));
    -- The outer LIMIT ends the scan at the first running total that settles the answer.
    execute format($query$
      with totals as materialized (
        select sum(n.messages) over so_far as messages,
          sum(n.messages * n.each) over so_far as bytes
        from unnest($1) run, lateral (
            select * from %s e
            where pgaq_private.ring_entry_overlaps(pos, earlier, run)
              and pgaq_private.ring_entry_matches(only_for, id, correlation, $2, null, $4)
              and ($3 is null or id = $3 or $3 = any(ids))
            order by pos offset 0) e,
          lateral (
            select case when $3 is not null then 1 else
              least(pos + 1, upper(run)) - greatest(pos - coalesce(earlier, 0), lower(run)) end,
            pgaq_private.ring_bytes(payload, bytes, headers, correlation)
              + coalesce(pg_column_size(payloads) / (earlier + 1), 0)) n (messages, each)
        window so_far as (rows unbounded preceding))
      (select * from totals where messages >= $5 or bytes >= $6 limit 1)
      union all
      select coalesce(max(messages), 0), coalesce(max(bytes), 0) from totals
      limit 1
    $query$, pgaq_private.ring_source(r, segment)) into messages_here, bytes_here
    using piece, lane, only_id, pattern, batch_size - messages,
      max_bytes - bytes;
    messages := messages + messages_here;
    bytes := bytes + bytes_here;
    if bytes >= max_bytes then
      return least(messages, batch_size);
    end if;
    positions := positions - piece;
  end loop;
  return batch_size;
end $$;

-- The highest position in a segment's own tables, or 0.
create or replace function pgaq_private.segment_last_stored(r pgaq_private.rings, the_segment int)
returns bigint language plpgsql as $$
declare
  last bigint;
begin
  execute (
    select format('select greatest(0, %s)',
      string_agg(format('(select max(pos) from %s)', relation), ', '))
    from pgaq_private.ring_parts(r) where segment = the_segment and part <> 'journal'
  ) into last;
  return last;
end $$;

-- The highest position that holds a message, or null. Keeps no lock.
create or replace function pgaq_private.ring_last_stored(r pgaq_private.rings)
returns bigint language plpgsql as $$
declare
  t record;
  last_here bigint;
  last bigint;
begin
  for t in
    select * from pgaq_private.ring_parts(r)
    where part <> 'journal' and to_regclass(relation) is not null  -- the ring may be damaged
  loop
    if t.part = 'spill' or pgaq_private.try_share_segment('segment_read', r.id, t.segment) then
      execute format('select max(pos) from %s', t.relation) into last_here;
      last := greatest(last, last_here);
    end if;
  end loop;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return last;
end $$;

-- The positions of the messages that were redriven for readers other than this one.
create or replace function pgaq_private.ring_redriven_for_others(r pgaq_private.rings, lane int)
returns int8multirange language plpgsql stable as $$
declare
  positions bigint[];
begin
  execute format('select array(select pos from %s where only_for <> $1)',
    pgaq_private.ring_table(r.id, 'spill')) into positions using lane;
  return pgaq_private.set_of(positions);
end $$;

-- The side on which a position lies, or else the one that is being written.
create or replace function pgaq_private.ring_side_of(r pgaq_private.rings, pos bigint)
returns text language plpgsql as $$
declare
  segment constant int := pgaq_private.ring_segment(r.segment_size, pos);
  side text;
begin
  if r.alternate_tablespace is not null and pos is not null
    and pgaq_private.try_share_segment('segment_read', r.id, segment)
  then
    execute format($query$
      select side from (select 'main' as side, * from %s union all select 'alternate', * from %s) e
      where pgaq_private.ring_entry_overlaps(pos, earlier, $1)
    $query$, pgaq_private.ring_table(r.id, 'main', segment),
      pgaq_private.ring_table(r.id, 'alternate', segment)) into side using int8range(pos, pos + 1);
  end if;
  return coalesce(side, pgaq_private.ring_side(r));
end $$;
