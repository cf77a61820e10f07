-- Positions for `size` messages, waiting for room if `wait` is not null. Nobody waits as an announced
-- writer if that can be helped: it would keep others from seeing which positions are burnt. So room is
-- found first, and taken under a brief lock, lest two batches both take it and each wait for the other.
create or replace function pgaq_private.ring_claim(r pgaq_private.rings, size int, wait interval) returns bigint[]
language plpgsql as $$
declare
  deadline constant timestamptz := clock_timestamp() + wait;
  allowance bigint;
  fits bigint;
  positions bigint[];
begin
  if size > r.capacity then
    raise exception 'ring "%" is too small for a batch of %: its capacity is %', r.name, size, r.capacity
      using errcode = 'AQ201', hint = 'Send smaller batches.';
  end if;
  while positions is null loop
    allowance := pg_sequence_last_value(r.allowance);
    fits := allowance;
    if pgaq_private.ring_head(r) + size > fits then
      fits := pgaq_private.ring_make_room(r, null, size, deadline);
    end if;
    begin
      perform pgaq_private.announce_writer(r.id, pgaq_private.ring_head(r));
      positions := pgaq_private.take_ring_positions(r, size, fits);
      if positions is null then
        raise sqlstate 'AQ299';
      end if;
    exception when sqlstate 'AQ299' then
      null;
    end;
  end loop;
  if positions[size] > fits then  -- others got in between
    perform pgaq_private.ring_make_room(r, positions, size, deadline);
  elsif positions[size] > allowance then
    perform pgaq_private.ring_clear_the_way(r, positions[1], positions[size], allowance);
  end if;
  return positions;
end $$;

-- Null if they would go past `fits`.
create or replace function pgaq_private.take_ring_positions(r pgaq_private.rings, size int, fits bigint) returns bigint[]
language plpgsql as $$
declare
  positions bigint[];
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring_claim'), r.id);
  if pgaq_private.ring_head(r) + size <= fits then
    positions := array(select nextval(r.head) from generate_series(1, size));
  end if;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return positions;
end $$;

-- The slow part of a write, which runs a few times a segment, and more often as the ring fills. Sees to
-- it that the `claimed` positions fit, or else `size` more, and gives the last position that does in
-- that segment. The allowance too ends with a segment, so whoever enters the next one comes here first.
create or replace function pgaq_private.ring_make_room(r pgaq_private.rings, claimed bigint[], size int, deadline timestamptz) returns bigint
language plpgsql as $$
declare
  started constant timestamptz := clock_timestamp();
  warn_at constant bigint := pgaq_private.ring_warning_level(r);
  last bigint;
  used bigint;
  fits bigint;
begin
  loop
    last := coalesce(claimed[size], pgaq_private.ring_head(r) + size);
    used := pgaq_private.ring_used(r, last, claimed[1]);
    exit when used <= r.capacity;
    if deadline is null or not pgaq_gate.pause(started, deadline) then
      raise exception 'ring "%" is full: its slowest reader has % of % unread', r.name, least(used - size, r.capacity), r.capacity
        using errcode = 'AQ201', hint = 'Try again later, or pass wait. pgaq.ring_status shows who is behind.';
    end if;
  end loop;

  if used >= warn_at and pg_sequence_last_value(r.warned) = 0 then
    perform setval(r.warned, 1);
    raise warning 'ring "%" is % percent full', r.name, used * 100 / r.capacity
      using errcode = 'AQ203', hint = 'pgaq.ring_status shows who is behind.';
  elsif used - size < warn_at * 3 / 4 and used < warn_at and pg_sequence_last_value(r.warned) = 1 then
    perform setval(r.warned, 0);
  end if;

  if claimed is not null then
    perform pgaq_private.ring_clear_the_way(r, claimed[1], last, pg_sequence_last_value(r.allowance));
  elsif deadline is not null and last / r.segment_size > (last - size) / r.segment_size then
    perform pgaq_private.let_readers_leave(r, last, deadline);
  end if;
  fits := least(last + r.capacity - used, pgaq_private.ring_segment_end(r.segment_size, last));
  -- Room that this transaction has made by reading is not yet there for others.
  if current_setting('pgaq.ring_moved_' || r.id::text, true) is distinct from 'on' then
    perform setval(r.allowance, least(fits, pgaq_private.ring_segment_end(r.segment_size, coalesce(claimed[size], last - size)),
      last + least(r.segment_size / 8, 65536, case when used < warn_at then warn_at - used - 1 end)));
  end if;
  return fits;
end $$;

-- Burnt positions take up segments but no capacity, so a reader can still be in the segment of `pos`,
-- a lap behind. A writer that is willing to wait gives it a second, so that the segment can be truncated.
create or replace function pgaq_private.let_readers_leave(r pgaq_private.rings, pos bigint, deadline timestamptz) returns void
language plpgsql as $$
declare
  edge constant bigint := pos - pos % r.segment_size;
  last_lap constant int8multirange := pgaq_private.span(edge - 6 * r.segment_size, edge - 5 * r.segment_size - 1);
begin
  deadline := least(deadline, clock_timestamp() + '1 s');
  while pgaq_private.reads_committed() and clock_timestamp() < deadline and pgaq_private.ring_head(r) < edge
    and pgaq_private.ring_wanted(r) && last_lap
  loop
    perform pg_sleep(0.005);
  end loop;
end $$;

create or replace function pgaq_private.ring_warning_level(r pgaq_private.rings) returns bigint
language sql immutable as $$ select (r.capacity * r.warn_percent + 99) / 100 $$;

-- How many positions up to `last` the slowest reader has yet to read, those of open writers included.
-- Burnt ones are looked for when the answer matters, and in a long backlog as it grows, so that no survey is long.
create or replace function pgaq_private.ring_used(r pgaq_private.rings, last bigint, claimed bigint default null) returns bigint
language plpgsql as $$
declare
  places constant int8multirange[] := array(select unread * pgaq_private.span(null, last) from pgaq_private.ring_readers_of(r));
  used constant bigint := (select coalesce(max(pgaq_private.size_of(p)), 0) from unnest(places) p);
  burnt int8multirange;
begin
  if used < least(pgaq_private.ring_warning_level(r), 65536) then
    return used;
  end if;
  burnt := pgaq_private.ring_survey(r, claimed);
  return (select max(pgaq_private.size_of(p - burnt)) from unnest(places) p);
end $$;

-- How many more messages fit.
create or replace function pgaq_private.ring_room(q pgaq_private.queues) returns bigint
language sql as $$
  select greatest(r.capacity - pgaq_private.ring_used(r, pgaq_private.ring_head(r)), 0) from pgaq_private.ring_of(q) r
$$;
