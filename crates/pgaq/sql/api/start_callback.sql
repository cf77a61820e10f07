create or replace function pgaq.start_callback(id int)
returns table (message_id bigint, mode text, call text, message text, context text)
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  own constant record := pgaq_private.own_callback(id);
  cb constant pgaq_private.callbacks := own.callback;
  q pgaq_private.queues;
  taken pgaq.message[];
begin
  -- 1. See whether a call may start.
  if cb.enabled is not true then
    return;
  end if;
  q := pgaq_private.open_queue(own.queue, 'dequeue');
  if not q.dequeue_enabled then
    return;
  elsif not pgaq_private.take_callback_place(cb) then
    return;
  end if;

  -- 2. Find its message. A dequeue gives several if they are a group.
  if cb.mode = 'consume' then
    taken := pgaq_gate.take(q.name, 'remove', 1, own.consumer, null, null, null);
  else
    taken := array[pgaq_private.next_notice(cb, q, own.consumer)];
  end if;
  if (taken[1]).id is null then
    return;
  end if;

  -- 3. Give the statement and its arguments, as text, so that the daemon need not know the types.
  -- Text that could not be sent to it makes the trip in hex.
  perform pgaq_private.watch_connection();
  return query
    select m.id, cb.mode,
      format('call %s(%s::pgaq.message%s)',
        cb.procedure, pgaq_private.after_the_trip('$1'),
        case when cb.takes_context then ', ' || pgaq_private.after_the_trip('$2') || '::jsonb' end),
      pgaq_private.for_the_trip(m::text), pgaq_private.for_the_trip(cb.context::text)
    from unnest(taken) m;
end $$;

comment on function pgaq.start_callback is $doc$
For the daemon: takes a callback's next message, and gives the statement to run for it.

`call` is that statement, and `message` and `context` are its parameters. Returns no row if no
message is ready, the queue is stopped, the callback is paused, `max_parallel` calls are running, or
the caller is not its registrar. The transaction counts as a running call until it ends. Needs the
`dequeue` right.
$doc$;

create or replace function pgaq_private.for_the_trip(value text)
returns text language sql stable as $$
  select case
    when pgaq_gate.may_be_illegible() then encode(convert_to(value, getdatabaseencoding()), 'hex')
    else value
  end
$$;

-- SQL for the text that a parameter stood for before pgaq_private.for_the_trip.
create or replace function pgaq_private.after_the_trip(parameter text)
returns text language sql stable as $$
  select case
    when pgaq_gate.may_be_illegible() then format(
      'pg_catalog.convert_from(pg_catalog.decode(%s, ''hex''), %L)',
      parameter, getdatabaseencoding())
    else parameter || '::text'
  end
$$;

-- Takes one of a callback's `max_parallel` places until the transaction ends, if one is free. They
-- are advisory locks, so the limit spans all daemons.
create or replace function pgaq_private.take_callback_place(cb pgaq_private.callbacks)
returns boolean language plpgsql as $$
begin
  for place in 0..cb.max_parallel - 1 loop
    if pg_try_advisory_xact_lock(pgaq_private.lock_class('callback') + place, cb.id) then
      return true;
    end if;
  end loop;
  return false;
end $$;

-- Has the server end this transaction soon after its client is gone, even in the middle of a long
-- call, so that the message is let go.
create or replace function pgaq_private.watch_connection() returns void language plpgsql as $$
begin
  perform set_config('client_connection_check_interval', '250ms', true);
exception when invalid_parameter_value then
  null;  -- A server on Windows cannot.
end $$;
