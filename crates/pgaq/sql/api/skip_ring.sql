-- Only committed messages are skipped: one that commits later is still delivered.
create or replace function pgaq.skip_ring(name text, consumer text default null, up_to bigint default null, everything boolean default false)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer, routes_too => true);
  reader pgaq_private.ring_readers;
  head bigint;
  passed int8multirange;
  skipped int8multirange;
begin
  perform pgaq_private.before_dropping_messages(q, c.id) where c.address is not null;
  reader := pgaq_private.lock_ring_reader(r, c.lane);
  head := pgaq_private.ring_head(r);
  if up_to is not null and everything then
    raise exception 'ring "%": up_to was given along with everything', name using errcode = 'AQ006', hint = 'Give one or the other.';
  elsif up_to not between 0 and head then
    raise exception 'ring "%" has no position %', name, up_to using errcode = 'AQ202', hint = format('Its write position is %s.', head);
  elsif up_to is null and everything is not true then
    select ((pgaq_private.ring_fetch(r, c.lane, reader.unread * pgaq_private.span(null, head), 1))[1]).receipt::bigint into up_to;
    if up_to is null then
      return 0;
    end if;
  end if;
  passed := reader.unread * pgaq_private.span(null, coalesce(up_to, head));
  select pgaq_private.ring_stored(r, passed, c.lane, if_unknown => false) into skipped;
  perform pgaq_private.move_ring_reader(r, reader, reader.unread - skipped - pgaq_private.ring_burnt(r, passed - skipped, c.lane)),
    pgaq_private.wake(q.id);
  return pgaq_private.size_of(skipped);
end $$;
comment on function pgaq.skip_ring is 'Moves a reader past its next message, all up to a position, or everything; says how many it passed';
