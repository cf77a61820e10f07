-- What a reader would be given next, from just past the message with the id `after`. It moves
-- nothing, and works at any isolation level.
create or replace function pgaq_private.ring_browse(
  q pgaq_private.queues, c pgaq_private.consumers, batch_size int, id bigint, correlation text,
  after bigint, to_take boolean
) returns pgaq.message[] language plpgsql as $$
declare
  r constant pgaq_private.rings := pgaq_private.ring_of(q);
  progress record;
  positions int8multirange;
  start bigint;
begin
  if to_take then
    perform pgaq_private.refuse_on_ring(q.name, 'dequeue with a condition');
  end if;
  select * into progress from pgaq_private.ring_progress(q, r, c.lane);
  positions := progress.live;

  if after is not null then
    -- If that message has been read meanwhile, so has all that came before it.
    select receipt::bigint + 1 into start
    from unnest(pgaq_private.ring_fetch(r, c.lane, positions, 1, id => after));
    positions := positions * pgaq_private.span(start, null);
  end if;

  batch_size := pgaq_private.ring_batch_that_fits(
    r, c.lane, positions, batch_size, id, correlation);
  return array(
    select pgaq_private.with_attempt(m, 1 + pgaq_private.ring_failures(
      progress.unread, progress.tries, progress.dead_run, m.receipt::bigint))
    from unnest(pgaq_private.ring_fetch(r, c.lane, positions, batch_size, id, correlation)) m);
end $$;
