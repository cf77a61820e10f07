-- The slow part of a write, which runs a few times a segment, and more often as the ring fills.
-- Sees to it that the `claimed` positions fit, or else `size` more, and gives the last position
-- that fits in that segment. With no `deadline` it does not wait.
create or replace function pgaq_private.ring_make_room(
  r pgaq_private.rings, claimed bigint[], size int, deadline timestamptz
) returns bigint language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  census constant pgaq_private.ring_censuses := pgaq_private.last_ring_census(r);
  last bigint;  -- the last position of this write
  used bigint;
  fits_up_to bigint;
begin
  -- 1. Sequences that were never set, or that are behind the last census, may have been left out
  --    of a copy.
  if pg_sequence_last_value(r.allowance) is null
    or pgaq_private.ring_head(r) + size < census.taken_at
  then
    perform pgaq_private.require_head_not_behind(r);
  end if;

  -- 2. Wait until the slowest reader is near enough.
  loop
    last := coalesce(claimed[size], pgaq_private.ring_head(r) + size);
    used := pgaq_private.ring_used(r, last, claimed[1]);
    exit when used <= r.capacity;
    if deadline is null or not pgaq_gate.pause(started, deadline) then
      perform pgaq_private.require_current_readers(r);
      raise exception 'ring "%" is full: its slowest reader has % of % unread',
        r.name, least(used - size, r.capacity), r.capacity
        using errcode = 'AQ201',
          hint = 'Try again later, or pass wait. pgaq.ring_status shows who is behind. '
            'Uncommitted writes count too, so a transaction cannot write more than the capacity.';
    end if;
  end loop;
  perform pgaq_private.warn_if_ring_fills(r, used - size, used);

  -- 3. Prepare the segments ahead.
  if pgaq_private.ring_census_is_due(r, census, last) then
    perform pgaq_private.take_ring_census(r, last);
  end if;
  if claimed is not null then
    perform pgaq_private.recycle_ahead(
      r, claimed[1], last, pgaq_private.counter_value(r.allowance));
  elsif deadline is not null and last / r.segment_size > (last - size) / r.segment_size then
    perform pgaq_private.let_readers_leave(r, last, deadline);
  end if;

  -- 4. Tell other writers. Room that this transaction made by reading is not yet there for them.
  fits_up_to := least(
    last + r.capacity - used, pgaq_private.ring_segment_end(r.segment_size, last));
  if pgaq_private.ring_moved_from(r.id) is null then
    perform setval(r.allowance, least(fits_up_to,
      last + pgaq_private.ring_allowance_step(r, used),
      -- It ends with the head's segment, so that whoever enters the next one comes here first.
      pgaq_private.ring_segment_end(r.segment_size, coalesce(claimed[size], last - size))));
  end if;
  return fits_up_to;
end $$;

-- How many writes may follow before the next look at the readers: an eighth of a segment, few
-- enough to keep a survey short, and none that should give the warning.
create or replace function pgaq_private.ring_allowance_step(r pgaq_private.rings, used bigint)
returns bigint language sql immutable as $$
  select least(r.segment_size / 8, pgaq_private.longest_survey(), case
    when used < pgaq_private.ring_warning_level(r)
    then pgaq_private.ring_warning_level(r) - used - 1
  end)
$$;

-- Warns once. It warns again only after the ring has drained to three quarters of the warning
-- level, so that a ring which hovers at that level does not fill the log.
create or replace function pgaq_private.warn_if_ring_fills(
  r pgaq_private.rings, used_before bigint, used bigint
) returns void language plpgsql as $$
declare
  level constant bigint := pgaq_private.ring_warning_level(r);
  has_warned constant boolean := pgaq_private.counter_value(r.warned) = 1;
begin
  if used >= level and not has_warned then
    perform setval(r.warned, 1);
    raise warning 'ring "%" is % percent full', r.name, used * 100 / r.capacity
      using errcode = 'AQ203', hint = 'pgaq.ring_status shows who is behind.';
  elsif has_warned and used < level and used_before < level * 3 / 4 then
    perform setval(r.warned, 0);
  end if;
end $$;

-- Abandoned positions take up segments but no capacity, so a reader can still be in the segment of
-- `pos`, a lap behind. A writer that is willing to wait gives it a second, so that the segment can
-- be truncated.
create or replace function pgaq_private.let_readers_leave(
  r pgaq_private.rings, pos bigint, deadline timestamptz
) returns void language plpgsql as $$
declare
  start constant bigint := pgaq_private.ring_segment_start(r.segment_size, pos);
  lap_before constant int8multirange := pgaq_private.span(
    start - pgaq_private.ring_lap(r), start - pgaq_private.ring_lap(r) + r.segment_size - 1);
begin
  deadline := least(deadline, clock_timestamp() + '1 s');
  while pgaq_private.reads_committed() and clock_timestamp() < deadline
    and pgaq_private.ring_head(r) < start and pgaq_private.ring_wanted(r) && lap_before
  loop
    perform pg_sleep_for('5 ms');
  end loop;
end $$;
