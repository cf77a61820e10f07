create or replace function pgaq.rewind_ring(
  name text, consumer text default null, to_position bigint default null
) returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_ring(name, 'manage');
  r pgaq_private.rings := pgaq_private.ring_to_move(q);
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer, routes_too => true);
  reader pgaq_private.ring_readers;
  head bigint;
  oldest bigint;
  again int8multirange;
begin
  -- 1. Stop the reader, and the recycling of what it will read again. What has died stays a dead
  --    letter, as it would if it had been moved already.
  if c.address is not null then
    perform pgaq_private.before_dropping_messages(q, c.id);
  end if;
  perform pgaq_private.lock_ring_reader(r, c.lane);
  perform pgaq_private.collect_ring_dead(q, everything => true);
  perform pgaq_private.stop_ring_recycling(r);
  r := pgaq_private.ring_of(q);
  reader := pgaq_private.ring_reader(r, c.lane);

  -- 2. Does the ring still hold that position?
  head := pgaq_private.ring_head(r);
  oldest := pgaq_private.ring_oldest(r, head);
  if to_position not between oldest and head + 1 then
    raise exception 'ring "%" does not hold position %', name, to_position
      using errcode = 'AQ202', hint = case
        when oldest > head then 'It holds nothing to read again.'
        else format('It holds positions %s to %s.', oldest, head) end;
  end if;

  -- 3. Move it back. The ring is then fuller than the writers' allowance assumed.
  again := pgaq_private.span(coalesce(to_position, oldest), head) - reader.unread;
  again := again - pgaq_private.ring_abandoned(r, again, c.lane);
  perform pgaq_private.move_ring_reader(r, reader, reader.unread + again);
  perform pgaq_private.forget_ring_failures(reader);
  perform setval(r.allowance, 0);
  perform pgaq_private.wake(q.id);
  return pgaq_private.position_count(again);
end $$;

comment on function pgaq.rewind_ring is $doc$
Has a reader read again from a position, or from the oldest that the ring holds.

A ring holds its last `capacity` positions; `ring_status` shows the oldest. Returns how many more
messages the reader has unread. It waits for the reader's open read, and forgets its failures.

Needs the `manage` right, and READ COMMITTED (`AQ018`). Raises `AQ202` if the ring does not hold
the position.
$doc$;
