create or replace function pgaq.drop_queue(name text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q pgaq_private.queues;
begin
  perform pgaq_private.open_queue(name, 'manage');
  perform pgaq_private.lock_catalog();
  q := pgaq_private.open_queue(name, 'manage');
  if exists (select from pgaq_private.queue_tables where exception_queue_id = q.id) then
    raise exception 'queue "%" is its table''s exception queue', name
      using errcode = 'AQ010', hint = 'Empty it with pgaq.purge_queue; it goes when its table is dropped.';
  end if;
  perform pgaq_private.move_dead(q), pgaq_private.remove_queue(q);
end $$;
comment on function pgaq.drop_queue is 'Drops a queue or ring with its messages, subscribers and routes';
