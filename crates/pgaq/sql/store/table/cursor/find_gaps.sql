-- The head of a key is its live row with the lowest id. The simple way to find it is to read the
-- index of keys from the key's start, which walks all of the key's dead rows.
--
-- So a cursor knows `gated_from`, the lowest id of any gated row, and the search starts there. But
-- one straggler, as a message that is delayed for a day, holds that back for all keys. So the
-- cursor also knows the widest gaps above it: ids that no live gated row has.

-- Raises a cursor's `gated_from`, and widens its gaps up to the position `reached`.
create or replace function pgaq_store.narrow_gated_ids(
  the_lane int, c pgaq_private.cursor, reached numeric
) returns pgaq_private.cursor language plpgsql as $$
declare
  -- A gap is sought this far below the latest take, where no message is in hand any more.
  margin constant int := 500;
  gap_end constant bigint := coalesce(
    pgaq_private.id_at(reached), pg_sequence_last_value('pgaq_private.message_ids')) - margin;
  ids int8multirange := pgaq_private.gated_ids(c);
begin
  -- 1. Nearly always there is no straggler, and the first gated row is all that matters.
  if isempty(pgaq_private.gaps_of(c)) then
    c.gated_from := (
      select id from pgaq_store.deliveries
      where track = the_lane and gated and id >= c.gated_from order by id limit 1);
    if (gap_end - c.gated_from >= pgaq_private.narrowest_gap()) is not true then
      return pgaq_private.with_gated_ids(c, pgaq_private.gated_ids(c));
    end if;
    ids := pgaq_private.gated_ids(c);
  end if;

  -- 2. Shrink each stretch to its first and last live row. The last one stays open, for the rows
  --    that are yet to come.
  select coalesce(range_agg(int8range(first.id, case
      when upper(stretch) = pgaq_private.last_possible_id() then upper(stretch)
      else (
        select id + 1 from pgaq_store.deliveries
        where track = the_lane and gated and id >= first.id and id < upper(stretch)
        order by id desc limit 1)
    end)), '{}')
  into ids
  from pgaq_private.stretches_to_shrink(ids, gap_end) stretch, lateral (
    select id from pgaq_store.deliveries
    where track = the_lane and gated and id >= lower(stretch) and id < upper(stretch)
    order by id limit 1) first;

  -- 3. If the open stretch had no row, a new one starts where the next ids will be.
  if upper(ids) < pgaq_private.last_possible_id() then
    ids := ids + int8multirange(int8range(
      greatest(upper(ids), gap_end + margin), pgaq_private.last_possible_id()));
  end if;
  return pgaq_private.with_gated_ids(c, ids);
end $$;

-- The cursor with room among its gated ids for the rows of these finished writers. A message that
-- commits late, or is rewritten, may be older than all that the cursor knows, or lie in a gap.
create or replace function pgaq_store.with_gated_rows_of(
  the_lane int, c pgaq_private.cursor, writers int8multirange
) returns pgaq_private.cursor language plpgsql stable as $$
declare
  known constant int8multirange := pgaq_private.gated_ids(c);
  late int8multirange;
begin
  select range_agg(int8range(d.id, d.id + 1)) into late
  from unnest(writers) w, lateral (
    select id, gated from pgaq_store.deliveries
    where track = the_lane and txid >= lower(w) and txid < upper(w) offset 0) d
  where d.gated and not d.id <@ known;
  if late is null then
    return c;
  end if;
  return pgaq_private.with_gated_ids(c, known + late);
end $$;
