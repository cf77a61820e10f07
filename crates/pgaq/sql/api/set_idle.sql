create or replace function pgaq.set_idle(queue text, idle boolean)
returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  -- A producer holds the lock for an instant to test it, so one try may not be enough.
  max_tries constant int := 50;
  pause constant interval := interval '1 ms';
  class constant int := pgaq_private.lock_class('idle');
  queue_id constant int := (pgaq_private.open_queue(queue, 'dequeue or manage')).id;
  -- A lock that is taken twice must be released twice, and to release one that is not held puts a
  -- warning in the server's log. A setting cannot keep track: it rolls back, and the lock does not.
  was_idle constant boolean := exists (
    select from pg_locks
    where locktype = 'advisory' and pid = pg_backend_pid() and mode = 'ShareLock'
      and classid = class and objid = queue_id and objsubid = 2);
begin
  if idle and not was_idle then
    for _ in 1..max_tries loop
      exit when pg_try_advisory_lock_shared(class, queue_id);
      perform pg_sleep_for(pause);
    end loop;
  elsif was_idle and idle is not true then
    perform pg_advisory_unlock_shared(class, queue_id);
  end if;
end $$;

comment on function pgaq.set_idle is $doc$
Says whether this connection wants to be notified of a queue's new messages.

Producers send a notification only while some consumer is idle. On a connection of its own, run
`LISTEN` on `pgaq.channel(queue)`, and call this with `true` when there is nothing to do and with
`false` when there is. A notification can be missed, so poll as well.

The choice lasts as long as the connection, and a rollback does not undo it. So do not call it
through a pooler in transaction mode. It needs the `dequeue` or the `manage` right.
$doc$;
