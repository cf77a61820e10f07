create or replace function pgaq.set_idle(queue text, idle boolean) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set client_min_messages = error as $$
declare
  id constant int := (pgaq_private.open_queue(queue, 'dequeue or manage')).id;
begin
  if idle then
    -- A producer holds the lock for an instant to test it. Taken twice, it is released once.
    perform pg_advisory_unlock_shared(pgaq_private.lock_class('idle'), id);
    for _ in 1..50 loop
      exit when pg_try_advisory_lock_shared(pgaq_private.lock_class('idle'), id);
      perform pg_sleep(0.001);
    end loop;
  else
    perform pg_advisory_unlock_shared(pgaq_private.lock_class('idle'), id);
  end if;
end $$;
comment on function pgaq.set_idle is 'Says, on a listening connection, whether it wants to be notified of new messages';
