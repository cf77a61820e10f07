-- The segment for a row that must be kept for so long; see history/segments.sql.
create or replace function pgaq_private.history_segment_for(keep interval)
returns int language plpgsql as $$
declare
  -- Mostly it is the one that this connection used last. Now and then it is sought all the same,
  -- since whoever seeks one also sweeps.
  last_used constant int := pgaq_private.saved_history_segment(keep);
begin
  if pg_sequence_last_value(pgaq_private.history_counter(last_used))
      >= date_part('epoch', clock_timestamp() + keep)
    and random() > 0.001
  then
    return last_used;
  end if;
  return pgaq_private.seek_history_segment(keep);
end $$;

create or replace function pgaq_private.seek_history_segment(keep interval)
returns int language plpgsql as $$
declare
  -- Each claim leads to a TRUNCATE, which is too dear for more often than this.
  shortest_turn constant interval := interval '2 seconds';
  needed constant bigint := ceil(date_part('epoch', clock_timestamp() + keep));
  ample constant bigint := needed + date_part('epoch', greatest(keep / 2, shortest_turn));
  segment constant int := coalesce(
    pgaq_private.history_segment_ending(needed, ample),
    pgaq_private.claim_history_segment(needed, ample));
begin
  perform pgaq_private.save_history_segment(keep, segment), pgaq_private.sweep_history();
  return segment;
end $$;

-- The segment that ends first among those that end between two times. Null is no bound.
create or replace function pgaq_private.history_segment_ending(earliest bigint, latest bigint)
returns int language plpgsql as $$
begin
  return (
    select segment from pgaq_private.history_segments()
    where until >= earliest and (latest is null or until <= latest) order by until limit 1);
end $$;

-- Has a segment last until `ample`. If segments are short, it makes do with one that is in use.
-- That loses nothing, but some space comes back later than it could.
create or replace function pgaq_private.claim_history_segment(needed bigint, ample bigint)
returns int language plpgsql as $$
declare
  -- So many are left for the longest histories, which no other segment can serve.
  reserve constant int := 2;
  idle int[];
  chosen int;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('history'), 0);
  idle := array(
    select segment from pgaq_private.history_segments()
    where pgaq_private.history_segment_is_idle(until)
    order by until > 0, until < 0, segment);  -- The empty ones come first.

  chosen := pgaq_private.history_segment_ending(
    needed, case when cardinality(idle) > reserve then ample end);
  if chosen is null then
    chosen := coalesce(idle[1],
      (select segment from pgaq_private.history_segments() order by until desc limit 1));
    perform setval(pgaq_private.history_counter(chosen), ample);
  end if;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return chosen;
end $$;
