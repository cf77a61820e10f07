create or replace function pgaq.create_exception_queue(
  name text,
  queue_table text default 'default',
  if_not_exists boolean default false
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform pgaq_private.require_owner('create a queue');
  perform pgaq_private.check_name('queue', name);
  if if_not_exists and pgaq_private.redeclare(name, 'exception', null) then
    return;
  end if;
  perform pgaq_private.register_queue(
    name, 'exception', pgaq_private.table_for(queue_table, 'jsonb'), multiple_consumers => false);
end $$;

comment on function pgaq.create_exception_queue is $doc$
Creates a queue that takes only dead messages, and retries them without limit.

It has the payload type of its `queue_table`. Name it as the `exception_queue` of other queues. With
`if_not_exists`, an exception queue of this name is left as it is.

Only the owner of pgaq may call it. Raises `AQ002` if the name is taken, and `AQ008` if the queue
table does not exist.
$doc$;
