create or replace function pgaq.unregister_callback(queue text, consumer text default null)
returns boolean language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue or manage');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  cb constant pgaq_private.callbacks := pgaq_private.lock_callback(q, c);
begin
  if cb.id is null and not pgaq_private.reads_committed() then
    perform pgaq_private.require_no_callback(q, c);
  end if;
  perform pgaq_private.remove_callback(cb);
  return cb.id is not null;
end $$;

comment on function pgaq.unregister_callback is $doc$
Removes a consumer's callback, and lets the calls that are running finish.

Returns false if it had none. Its registrar needs the `dequeue` right, and anyone else `manage`.
$doc$;

-- Raises 40001 if a callback has been registered since the snapshot. No query can see that row, but
-- an insert can run into it. The insert is undone at once, and has an id that no callback has.
create or replace function pgaq_private.require_no_callback(
  q pgaq_private.queues, c pgaq_private.consumers
) returns void language plpgsql as $$
begin
  insert into pgaq_private.callbacks (
    id, queue_id, consumer_id, role, procedure, takes_context, mode, max_parallel)
  overriding system value
  values (-pg_backend_pid(), q.id, c.id, '', '', false, '', 0)
  on conflict do nothing;
  raise sqlstate 'AQ299';
exception when sqlstate 'AQ299' then
  null;
end $$;
