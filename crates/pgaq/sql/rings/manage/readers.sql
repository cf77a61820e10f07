-- Gives a consumer its reader, unless it has one. A new reader starts just past the head.
create or replace function pgaq_private.ring_add_reader(
  q pgaq_private.queues, c pgaq_private.consumers
) returns void language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  if exists (select from pgaq_private.ring_readers where lane = c.lane) then
    return;
  end if;
  perform pgaq_private.stop_ring_recycling(r);
  insert into pgaq_private.ring_readers (lane, ring_id, tries, later_tries, doomed, unread)
  values (c.lane, r.id,
    pgaq_private.create_ring_counter(r.id, 'tries', c.lane),
    pgaq_private.create_ring_counter(r.id, 'later_tries', c.lane),
    pgaq_private.create_ring_counter(r.id, 'doomed', c.lane),
    pgaq_private.span(pgaq_private.ring_head(r) + 1, null));
end $$;

-- Drops a reader once its open read has ended.
create or replace function pgaq_private.ring_drop_reader(the_lane int)
returns void language plpgsql as $$
declare
  reader pgaq_private.ring_readers;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring_reader'), the_lane);
  delete from pgaq_private.ring_readers where lane = the_lane returning * into reader;
  if found then
    execute format('drop sequence %s, %s, %s', reader.tries, reader.later_tries, reader.doomed);
  end if;
end $$;
