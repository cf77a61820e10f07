-- Every user of the ring queues behind its lock, so it does not wait long for that.
create or replace function pgaq.resize_ring(name text, capacity bigint)
returns void language plpgsql security definer
set search_path = pg_catalog, pg_temp set lock_timeout = '5s' as $$
#variable_conflict use_variable
declare
  q constant pgaq_private.queues := pgaq_private.open_ring(name, 'manage');
  was pgaq_private.rings;
  r pgaq_private.rings;
  head bigint;
  used bigint;
begin
  -- 1. Have the ring alone, and see whether it can be done.
  perform pgaq_private.check_ring_capacity(name, capacity);
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring'), q.id);
  was := pgaq_private.ring_to_move(q);
  head := pgaq_private.ring_head(was);
  select max(unread) into used from pgaq_private.ring_backlogs(was);
  if used > capacity then
    raise exception 'ring "%" cannot shrink to %: its slowest reader has % unread',
      name, capacity, used
      using errcode = 'AQ201', hint = 'Let it catch up first, or move it with pgaq.skip_ring.';
  elsif pgaq_private.dump_is_running() then
    raise exception 'ring "%" cannot be resized while pg_dump runs', name
      using errcode = 'object_in_use', hint = 'Try again when it is done.';
  end if;

  -- 2. Change the settings. A rewind reaches no further back than it did, and wraps go on counting.
  update pgaq_private.rings g set
    capacity = capacity,
    segment_size = pgaq_private.ring_segment_size(capacity),
    first_position = pgaq_private.ring_oldest(was, head),
    resized_at = head,
    earlier_wraps = pgaq_private.ring_wraps(was, head)
  where g.id = q.id returning * into r;
  perform setval(r.allowance, 0);

  -- 3. With another segment size, positions lie in other segments.
  if r.segment_size <> was.segment_size then
    perform pgaq_private.rearrange_ring(r, head);
  end if;
end $$;

comment on function pgaq.resize_ring is $doc$
Changes a ring's capacity, and keeps its messages.

Readers and writers wait while it moves them. It needs room for a second copy of the messages, which
comes back as the ring goes round.

Needs the `manage` right, and READ COMMITTED (`AQ018`). Raises `AQ201` if a reader has more unread
than the new capacity, `55P03` if the ring is not free within 5 seconds, and `55006` while `pg_dump`
runs.
$doc$;

create or replace function pgaq_private.rearrange_ring(r pgaq_private.rings, head bigint)
returns void language plpgsql as $$
begin
  -- Each reader's place goes back into its row, which outdates all that the journals hold.
  update pgaq_private.ring_readers reader
  set version = latest.version, unread = latest.unread, journal = null
  from pgaq_private.ring_readers_of(r) latest where reader.lane = latest.lane;
  -- A census tells which segments a snapshot needs only as long as the segment size stays.
  delete from pgaq_private.ring_censuses where ring_id = r.id;
  perform pgaq_private.relocate_ring_entries(r,
    pgaq_private.ring_wanted(r) + pgaq_private.span(pgaq_private.ring_oldest(r, head), null));
end $$;

-- After a resize no segment is truncated until every older snapshot has ended. A dump's may last
-- for hours, so a resize does not start beside one that it can recognise.
create or replace function pgaq_private.dump_is_running()
returns boolean language plpgsql as $$
begin
  perform pg_stat_clear_snapshot();
  return exists (
    select from pg_stat_activity
    where datname = current_database() and application_name = 'pg_dump');
end $$;
