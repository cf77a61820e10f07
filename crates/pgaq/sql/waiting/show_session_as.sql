-- Has this session share a queue's lock of this class, by which others see it, or give it up.
create or replace function pgaq_private.show_session_as(role text, queue_id int, shown boolean)
returns void language plpgsql as $$
declare
  -- A producer holds the lock for an instant to test it, so one try may not be enough.
  max_tries constant int := 50;
  pause constant interval := interval '1 ms';
  class constant int := pgaq_private.lock_class(role);
  -- A lock that is taken twice must be released twice, and to release one that is not held puts a
  -- warning in the server's log. A setting cannot keep track: it rolls back, and the lock does not.
  was_shown constant boolean := exists (
    select from pg_locks
    where locktype = 'advisory' and pid = pg_backend_pid() and mode = 'ShareLock'
      and classid = class and objid = queue_id and objsubid = 2);
begin
  if shown and not was_shown then
    for _ in 1..max_tries loop
      exit when pg_try_advisory_lock_shared(class, queue_id);
      perform pg_sleep_for(pause);
    end loop;
  elsif was_shown and shown is not true then
    perform pg_advisory_unlock_shared(class, queue_id);
  end if;
end $$;
