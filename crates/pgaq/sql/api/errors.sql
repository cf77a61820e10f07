create or replace function pgaq.errors(queue text, id bigint) returns table (failed_at timestamptz, consumer text, error text)
language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
begin
  return query select f.failed_at, f.consumer, f.error from pgaq_private.failures f where f.message_id = id and f.queue_id = q.id order by 1;
end $$;
comment on function pgaq.errors is 'What was recorded about a message''s failed attempts, oldest first';
