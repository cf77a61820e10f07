create or replace function pgaq.drop_queue(name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  -- 1. The right is checked before the lock is taken, and the queue is read again after the wait.
  perform pgaq_private.open_queue(name, 'manage');
  perform pgaq_private.lock_catalog();
  q := pgaq_private.open_queue(name, 'manage');

  -- 2. Nothing may still send its dead messages here.
  if exists (select from pgaq_private.queue_tables where exception_queue_id = q.id) then
    raise exception 'queue "%" is its table''s exception queue', name
      using errcode = 'AQ010',
        hint = 'Empty it with pgaq.purge_queue; it goes when its table is dropped.';
  end if;
  perform pgaq_private.check_removable(q);

  -- 3. Its dead letters outlive it, also those that nobody has moved yet.
  perform pgaq_private.move_dead(q);
  if pgaq_private.is_ring(q) then
    perform pgaq_private.ring_drop(q);
  else
    perform pgaq_private.before_dropping_messages(q, null);
    perform pgaq_private.abandon_lanes(q);
  end if;
  perform pgaq_private.remove_queue(q);
end $$;

comment on function pgaq.drop_queue is $doc$
Drops a queue or ring with its messages, subscribers and routes.

Its dead letters stay in their exception queue. Needs the manage right. Raises `AQ010` if it is the
exception queue of another queue, or of a queue table, or if a table is captured for it.
$doc$;
