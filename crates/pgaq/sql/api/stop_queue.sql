create or replace function pgaq.stop_queue(
  name text, enqueue boolean default true, dequeue boolean default true
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(name, 'manage');
begin
  update pgaq_private.queues
  set enqueue_enabled = enqueue_enabled and enqueue is not true,
    dequeue_enabled = dequeue_enabled and dequeue is not true
  where id = q.id and (enqueue and enqueue_enabled or dequeue and dequeue_enabled);
end $$;

comment on function pgaq.stop_queue is $doc$
Refuses new calls in the directions that are true, and leaves the other as it is.

Open transactions can still commit what they have done. A later enqueue raises `AQ003`, and a later
dequeue `AQ004`. Needs the manage right.
$doc$;
