create or replace function pgaq.errors(queue text, id bigint)
returns table (failed_at timestamptz, consumer text, error text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query
    select f.failed_at, f.consumer, pgaq_gate.legible(f.error) from pgaq_private.failures f
    where f.message_id = id and f.queue_id = q.id
    order by f.failed_at;
end $$;

comment on function pgaq.errors is $doc$
Lists what was recorded about a message's failed attempts, oldest first.

`nack` and `record_failure` record an error's text. A rollback alone counts as an attempt, but
leaves no row here. Needs the `dequeue` or the `manage` right.
$doc$;
