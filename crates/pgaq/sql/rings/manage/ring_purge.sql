-- Discards every message, and says how many were unread, summed over the readers. A write that
-- commits later is still delivered.
create or replace function pgaq_private.ring_purge(q pgaq_private.queues)
returns bigint language plpgsql as $$
declare
  r pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader pgaq_private.ring_readers;
  finished bigint;
  last bigint;
  still_to_come int8multirange;
  purged bigint;
begin
  -- 1. Stop the readers. Their dead belong to the exception queue, and stay.
  perform pgaq_private.before_dropping_messages(q, null);
  for reader in select * from pgaq_private.ring_readers where ring_id = r.id order by lane loop
    perform pgaq_private.lock_ring_reader(r, reader.lane);
  end loop;
  perform pgaq_private.collect_ring_dead(q, everything => true);

  -- 2. Under one snapshot, count what goes, and find the positions that may yet get a message.
  finished := pgaq_private.ring_finished_up_to(r);
  last := pgaq_private.ring_head(r);
  select coalesce(sum(unread), 0), pgaq_private.span(finished + 1, null)
    - pgaq_private.ring_stored(r, pgaq_private.span(finished + 1, last), null, if_unknown => false)
  into purged, still_to_come from pgaq_private.ring_backlogs(r);

  -- 3. Move the readers, put the rest out of a rewind's reach, and give the space back.
  for reader in select * from pgaq_private.ring_readers_of(r) loop
    perform pgaq_private.move_ring_reader(r, reader, reader.unread * still_to_come);
  end loop;
  update pgaq_private.rings set first_position = last + 1 where id = r.id returning * into r;
  perform pgaq_private.recycle_segment(r, segment) from pgaq_private.ring_segments() segment;
  return purged;
end $$;
