create or replace function pgaq.start_queue(name text, enqueue boolean default true, dequeue boolean default true) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
begin
  update pgaq_private.queues
  set enqueue_enabled = enqueue_enabled or (enqueue is true and kind <> 'exception'), dequeue_enabled = dequeue_enabled or dequeue is true
  where id = q.id;
  perform pgaq_private.wake(q.id);
end $$;
comment on function pgaq.start_queue is 'Allows the directions that are true, and leaves the other as it is';
