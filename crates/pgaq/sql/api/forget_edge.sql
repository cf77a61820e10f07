create or replace function pgaq.forget_edge(queue text, name text) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  perform pgaq_private.await_edge(q.id, e.identity) from pgaq_private.edges e
  where e.queue_id = q.id and e.name = forget_edge.name;
  if exists (
    select from pgaq_private.edges e
    where e.queue_id = q.id and e.name = forget_edge.name and e.parcel is not null)
  then
    raise exception 'messages are on their way to edge "%"', name
      using errcode = 'AQ010', hint =
        'Let it or another file pull them, or remove its subscriber, which discards them.';
  end if;
  delete from pgaq_private.edges e
  where e.queue_id = q.id and e.name = forget_edge.name and e.parcel is null;
  return found;
end $$;

comment on function pgaq.forget_edge is $doc$
Takes an edge that is out of service off the view `edges`, so that the doctor stops missing it.

Gives false if the queue has none of that name. One that pushes is listed again when it is next
heard; one that pulls then needs a resync. Needs the manage right.
$doc$;
