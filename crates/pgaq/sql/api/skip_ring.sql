create or replace function pgaq.skip_ring(
  name text, consumer text default null, up_to bigint default null, everything boolean default false
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_ring(name, 'manage');
  r constant pgaq_private.rings := pgaq_private.ring_to_move(q);
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer, routes_too => true);
  reader pgaq_private.ring_readers;
  head bigint;
  passed int8multirange;
  skipped int8multirange;
begin
  -- 1. Stop the reader. What has died belongs to the exception queue, and is not skipped.
  if c.address is not null then
    perform pgaq_private.before_dropping_messages(q, c.id);
  end if;
  perform pgaq_private.lock_ring_reader(r, c.lane);
  perform pgaq_private.collect_ring_dead(q, everything => true);
  reader := pgaq_private.ring_reader(r, c.lane);

  -- 2. How far?
  head := pgaq_private.ring_head(r);
  passed := reader.unread * pgaq_private.span(null, head);
  if up_to is not null and everything then
    raise exception 'ring "%": up_to was given along with everything', name
      using errcode = 'AQ006', hint = 'Give one or the other.';
  elsif up_to not between 0 and head then
    raise exception 'ring "%" has no position %', name, up_to
      using errcode = 'AQ202', hint = format('Its write position is %s.', head);
  elsif up_to is null and everything is not true then
    select receipt::bigint into up_to from unnest(pgaq_private.ring_fetch(r, c.lane, passed, 1));
    if not found then
      return 0;
    end if;
  end if;
  passed := passed * pgaq_private.span(null, up_to);

  -- 3. Pass what is committed or abandoned. A write that is still open stays unread.
  select pgaq_private.ring_stored(r, passed, c.lane, if_unknown => false) into skipped;
  perform pgaq_private.move_ring_reader(r, reader,
    reader.unread - skipped - pgaq_private.ring_abandoned(r, passed - skipped, c.lane));
  perform pgaq_private.wake(q.id);
  return pgaq_private.position_count(skipped);
end $$;

comment on function pgaq.skip_ring is $doc$
Moves a reader past its next message, past all up to the position `up_to`, or past `everything`.

Returns how many messages it passed. Only committed messages are skipped: one that commits later is
still delivered. It waits for the reader's open read.

Needs the `manage` right, and READ COMMITTED (`AQ018`). Raises `AQ202` if `up_to` is past the write
position.
$doc$;
