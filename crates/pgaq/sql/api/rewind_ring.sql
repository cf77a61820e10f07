create or replace function pgaq.rewind_ring(name text, consumer text default null, to_position bigint default null)
returns bigint language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  r pgaq_private.rings := pgaq_private.ring_to_move(q);
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer, routes_too => true);
  reader pgaq_private.ring_readers;
  head bigint;
  oldest bigint;
  again int8multirange;
begin
  perform pgaq_private.before_dropping_messages(q, c.id) where c.address is not null;
  reader := pgaq_private.lock_ring_reader(r, c.lane);
  perform pgaq_private.stop_ring_recycling(r);
  r := pgaq_private.ring_of(q);
  head := pgaq_private.ring_head(r);
  oldest := pgaq_private.ring_oldest(r, head);
  if to_position not between oldest and head + 1 then
    raise exception 'ring "%" does not hold position %', name, to_position using errcode = 'AQ202',
      hint = case when oldest > head then 'It holds nothing to read again.' else format('It holds positions %s to %s.', oldest, head) end;
  end if;
  again := pgaq_private.span(coalesce(to_position, oldest), head) - reader.unread;
  again := again - pgaq_private.ring_burnt(r, again, c.lane);
  perform pgaq_private.move_ring_reader(r, reader, reader.unread + again), pgaq_private.forgive_ring_reader(reader),
    setval(r.allowance, 0), pgaq_private.wake(q.id);
  return pgaq_private.size_of(again);
end $$;
comment on function pgaq.rewind_ring is 'Has a reader read again from a position, or from the oldest; says how many more it now has unread';
