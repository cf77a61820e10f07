create or replace function pgaq.start_queue(
  name text, enqueue boolean default true, dequeue boolean default true
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
  -- An exception queue takes only dead messages.
  starts_enqueue constant boolean := enqueue is true and q.kind <> 'exception';
  starts_dequeue constant boolean := dequeue is true;
begin
  update pgaq_private.queues
  set enqueue_enabled = enqueue_enabled or starts_enqueue,
    dequeue_enabled = dequeue_enabled or starts_dequeue
  where id = q.id
    and (starts_enqueue and not enqueue_enabled or starts_dequeue and not dequeue_enabled);
  perform pgaq_private.wake(q.id);
end $$;

comment on function pgaq.start_queue is $doc$
Allows the directions that are true, and leaves the other as it is.

Needs the manage right.
$doc$;
