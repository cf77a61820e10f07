create or replace function pgaq.forget_feeder(queue text, source text) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
begin
  delete from pgaq_private.feeders f where f.queue_id = q.id and f.source = forget_feeder.source;
  return found;
end $$;

comment on function pgaq.forget_feeder is $doc$
Drops a feeder's mark, so that it can number its messages afresh.

Gives false if it had none. Needs the manage right.
$doc$;
