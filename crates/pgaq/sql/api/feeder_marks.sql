create or replace function pgaq.feeder_marks(queue text, only_source text default null)
returns table (source text, source_seq bigint, written_at timestamptz)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'any');
begin
  return query
    select f.source::text, mark.source_seq, mark.written_at
    from pgaq_private.feeders f, lateral (
      select * from pgaq_private.feeder_marks where feeder_id = f.id order by version desc limit 1
    ) mark
    where f.queue_id = q.id and (only_source is null or f.source = only_source)
    order by f.source;
end $$;

comment on function pgaq.feeder_marks is $doc$
Lists the last `source_seq` that each feeder of a queue or ring has committed, and when.

`only_source` keeps the list to one feeder. Needs any right on the queue.
$doc$;
