-- A new reader starts at the write position.
create or replace function pgaq_private.ring_add_reader(q pgaq_private.queues, c pgaq_private.consumers) returns void
language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
begin
  if exists (select from pgaq_private.ring_readers where lane = c.lane) then
    return;
  end if;
  perform pgaq_private.stop_ring_recycling(r);
  insert into pgaq_private.ring_readers (lane, ring_id, tries, doomed, unread)
  values (c.lane, r.id, pgaq_private.ring_counter(format('r%s_tries_%s', r.id, c.lane)),
    pgaq_private.ring_counter(format('r%s_doomed_%s', r.id, c.lane)), pgaq_private.span(pgaq_private.ring_head(r) + 1, null));
end $$;

-- For a transaction that makes messages wanted: nothing is recycled until it ends, nor afterwards
-- by anyone whose snapshot does not show it.
create or replace function pgaq_private.stop_ring_recycling(r pgaq_private.rings) returns void
language sql as $$ update pgaq_private.rings set first_position = first_position where id = r.id $$;

create or replace function pgaq_private.ring_drop_reader(the_lane int) returns void
language plpgsql as $$
declare
  reader pgaq_private.ring_readers;
begin
  perform pg_advisory_xact_lock(pgaq_private.lock_class('ring_reader'), the_lane);
  delete from pgaq_private.ring_readers where lane = the_lane returning * into reader;
  if found then
    execute format('drop sequence %s, %s', reader.tries, reader.doomed);
  end if;
end $$;
