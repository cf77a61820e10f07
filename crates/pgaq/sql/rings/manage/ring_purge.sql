-- A write that commits later is still delivered.
create or replace function pgaq_private.ring_purge(q pgaq_private.queues) returns bigint
language plpgsql as $$
declare
  r pgaq_private.rings := pgaq_private.ring_to_move(q);
  reader pgaq_private.ring_readers;
  horizon bigint;
  last bigint;
  kept int8multirange;
  purged bigint;
begin
  perform pgaq_private.before_dropping_messages(q, null);
  perform pgaq_private.lock_ring_reader(r, c.lane) from (select lane from pgaq_private.consumers_of(q) order by lane) c;
  horizon := pgaq_private.ring_horizon(r);
  last := pgaq_private.ring_head(r);
  select coalesce(sum(unread), 0), pgaq_private.span(horizon + 1, null)
    - pgaq_private.ring_stored(r, pgaq_private.span(horizon + 1, last), null, if_unknown => false)
  into purged, kept from pgaq_private.ring_backlogs(r);
  for reader in select * from pgaq_private.ring_readers_of(r) loop
    perform pgaq_private.move_ring_reader(r, reader, reader.unread * kept);
  end loop;
  update pgaq_private.rings set first_position = last + 1 where id = r.id returning * into r;
  perform pgaq_private.ring_recycle(r, segment) from generate_series(0, 5) segment;
  return purged;
end $$;
