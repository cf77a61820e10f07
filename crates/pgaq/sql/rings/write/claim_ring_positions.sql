-- Takes positions for `size` messages, waiting for room if `wait` is not null.
--
-- The simple way is to take the positions and then wait until they fit. But a writer that waits
-- with positions keeps others from seeing which later ones are abandoned, and two batches could
-- each wait for the room that the other has taken. So room is found first, and taken under a brief
-- lock.
--
-- The ring's *allowance* is a position up to which writes are known to fit, so that most of them
-- need not look at the readers at all.
create or replace function pgaq_private.claim_ring_positions(
  r pgaq_private.rings, size int, wait interval
) returns bigint[] language plpgsql as $$
declare
  deadline constant timestamptz := clock_timestamp() + wait;
  allowance bigint;
  fits_up_to bigint;
  positions bigint[];
begin
  if size > r.capacity then
    raise exception 'ring "%" is too small for a batch of %: its capacity is %',
      r.name, size, r.capacity using errcode = 'AQ201', hint = 'Send smaller batches.';
  end if;

  while positions is null loop
    -- 1. Find room.
    allowance := pgaq_private.counter_value(r.allowance);
    fits_up_to := allowance;
    if pgaq_private.ring_head(r) + size > allowance then
      fits_up_to := pgaq_private.ring_make_room(r, null, size, deadline);
    end if;

    -- 2. Take it. If another writer was quicker, withdraw the announcement and start again.
    begin
      perform pgaq_private.announce_writer(r.id, pgaq_private.ring_head(r));
      positions := pgaq_private.take_ring_positions(r, size, fits_up_to);
      if positions is null then
        raise sqlstate 'AQ299';
      end if;
    exception when sqlstate 'AQ299' then
      null;
    end;
  end loop;

  -- 3. Writers on the short way take no lock, and so may have got in between.
  if positions[size] > fits_up_to then
    perform pgaq_private.ring_make_room(r, positions, size, deadline);
  elsif positions[size] > allowance then
    perform pgaq_private.recycle_ahead(r, positions[1], positions[size], allowance);
  end if;
  return positions;
end $$;

-- The next positions, or null if they would go past `fits_up_to`. Keeps no lock.
create or replace function pgaq_private.take_ring_positions(
  r pgaq_private.rings, size int, fits_up_to bigint
) returns bigint[] language plpgsql as $$
declare
  positions bigint[];
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring_claim'), r.id);
  if pgaq_private.ring_head(r) + size <= fits_up_to then
    positions := array(select nextval(r.head) from (select generate_series(1, size)) series);
  end if;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  return positions;
end $$;

-- On the short way in, racing writers can take positions that do not fit yet. In a ring this small,
-- those who would then wait must come this way instead.
create or replace function pgaq_private.is_small_ring(capacity bigint)
returns boolean language sql immutable as $$
  select capacity <= 1000
$$;
