-- The transaction holds one of max_parallel advisory locks, so the limit spans all daemons.
create or replace function pgaq.start_callback(id int)
returns table (message_id bigint, mode text, call text, message text, context text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  own constant record := pgaq_private.own_callback(id);
  cb constant pgaq_private.callbacks := own.cb;
  q pgaq_private.queues;
  admitted boolean;
  taken pgaq.message[];
begin
  if cb.id is null then
    return;
  end if;
  q := pgaq_private.open_queue(own.queue, 'dequeue');
  for place in 0..cb.max_parallel - 1 loop
    admitted := pg_try_advisory_xact_lock(pgaq_private.lock_class('callback') + place, cb.id);
    exit when admitted;
  end loop;
  if not (admitted and q.dequeue_enabled) then
    return;
  elsif cb.mode = 'consume' then
    taken := pgaq_gate.take(q.name, 'remove', 1, own.consumer, null, null, null);  -- several, if they are a group
  else
    taken := array[pgaq_private.next_notice(cb, q, own.consumer)];
  end if;
  if (taken[1]).id is not null then
    begin  -- so that the server lets go of the message as soon as the daemon is gone
      perform set_config('client_connection_check_interval', '250ms', true);
    exception when invalid_parameter_value then
      null;  -- a server on Windows cannot
    end;
  end if;
  return query
    select m.id, cb.mode, format('call %s($1::text::pgaq.message%s)', cb.procedure, case when cb.takes_context then ', $2::text::jsonb' end),
      m::text, cb.context::text
    from unnest(taken) m where m.id is not null;
end $$;
comment on function pgaq.start_callback is 'For the daemon: takes a callback''s next message, and gives the statement to run for it';
