-- The procedure's name is looked up out here, on the caller's search_path.
create or replace function pgaq.register_callback(
  queue text,
  procedure text,
  consumer text default null,
  context jsonb default null,
  mode text default 'consume',
  max_parallel int default 1
) returns void language plpgsql as $$
declare
  resolved regprocedure;
begin
  begin
    resolved := coalesce(
      pg_catalog.to_regprocedure(procedure || '(pgaq.message, jsonb)'),
      pg_catalog.to_regprocedure(procedure || '(pgaq.message)'));
  exception when syntax_error or invalid_name or invalid_text_representation then
    null;  -- It is no name at all, and so is no procedure's.
  end;
  if resolved is null then
    raise exception 'queue "%": there is no procedure %(pgaq.message) or %(pgaq.message, jsonb)',
      queue, procedure, procedure
      using errcode = 'AQ311',
        hint = 'Give its name alone, with its schema if that is not on the search_path.';
  end if;
  perform pgaq_gate.register_callback(
    queue, resolved, consumer, context, mode, max_parallel, current_user);
end $$;

comment on function pgaq.register_callback is $doc$
Has the daemon call a procedure for each message, logged in as the caller.

`procedure` names one that takes a `pgaq.message`. If it has a second parameter, of type `jsonb`, it
gets `context` there. A consumer has at most one callback, and this replaces it. Registering the
same one again changes nothing.

In the mode `consume` the procedure runs in the transaction that dequeues the message, and may not
commit. In the mode `notify` it is called once for each attempt at a message, which it may dequeue
by id. `max_parallel`, from 1 to 64, limits the calls that run at once across all daemons.

Needs the `dequeue` right, and `manage` to replace another role's callback. Raises `AQ311` if there
is no such procedure, and `AQ312` if the caller's role cannot log in.
$doc$;

-- The daemon will log in as the registrar, so it is a role that the caller has proved to be.
create or replace function pgaq_gate.register_callback(
  queue text, procedure regprocedure, consumer text, context jsonb, mode text, max_parallel int,
  proven pgaq_definer.caller
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_column
declare
  -- Each place takes a lock class and a connection of the daemon's.
  most_places constant int := 64;
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  registrar constant name := case
    when pgaq_private.role_may(pgaq_private.session_role(), q.rights, 'dequeue')
      then pgaq_private.session_role()
    else proven
  end;
  callee constant record := pgaq_private.vet_procedure(q, procedure, context, registrar);
  was pgaq_private.callbacks;
begin
  -- 1. Check the other arguments.
  if mode is null or mode not in ('consume', 'notify') then
    raise exception 'queue "%": "%" is not a callback''s mode', queue, mode
      using errcode = 'AQ006', hint = 'Use consume or notify.';
  elsif (max_parallel between 1 and most_places) is not true then
    raise exception 'queue "%": max_parallel is %', queue, max_parallel
      using errcode = 'AQ006', hint = format('Give 1 to %s.', most_places);
  elsif mode = 'notify' and pgaq_private.is_ring(q) then
    raise exception 'ring "%" is read in order, not by id', queue
      using errcode = 'AQ016', hint = 'Use the mode consume.';
  end if;
  perform pgaq_gate.check_limit(
    queue, 'the context''s size in bytes', pg_column_size(context #> '{}'), 'headers_bytes');

  -- 2. A call that changes nothing writes nothing, so it can run on every deploy.
  select * into was from pgaq_private.callbacks
  where queue_id = q.id and consumer_id is not distinct from c.id;
  if (was.role, was.procedure, was.takes_context, was.context, was.mode, was.max_parallel)
    is not distinct from (registrar, callee.name, callee.takes_context, context, mode, max_parallel)
  then
    return;
  end if;

  -- 3. The caller's own callback keeps its id, and so its notices. Another role's goes.
  was := pgaq_private.lock_callback(q, c);
  if was.role <> registrar then
    perform pgaq_private.remove_callback(was);
  end if;

  -- 4. Save it.
  insert into pgaq_private.callbacks (
    queue_id, consumer_id, role, procedure, takes_context, context, mode, max_parallel)
  values (
    q.id, c.id, registrar, callee.name, callee.takes_context, context, mode, max_parallel)
  on conflict (queue_id, coalesce(consumer_id, 0)) do update set
    role = excluded.role, procedure = excluded.procedure, takes_context = excluded.takes_context,
    context = excluded.context, mode = excluded.mode, max_parallel = excluded.max_parallel,
    last_error = null;
end $$;

-- Checks that the daemon will be able to call a procedure as its registrar. Gives its name,
-- qualified and quoted.
create or replace function pgaq_private.vet_procedure(
  q pgaq_private.queues, procedure regprocedure, context jsonb, registrar name,
  out name text, out takes_context boolean
) language plpgsql stable as $$
begin
  select format('%s.%I', pronamespace::regnamespace, proname), pronargs = 2
  into name, takes_context
  from pg_proc where oid = procedure and prokind = 'p';
  if not found then
    raise exception 'queue "%": % is not a procedure', q.name, procedure
      using errcode = 'AQ311', hint = 'Create it with CREATE PROCEDURE.';
  elsif context is not null and not takes_context then
    raise exception 'queue "%": procedure % takes no context', q.name, procedure
      using errcode = 'AQ311', hint = 'Give it a second parameter of type jsonb.';
  elsif not has_function_privilege(registrar, procedure, 'execute') then
    raise exception 'queue "%": role "%" may not call %', q.name, registrar, procedure
      using errcode = 'insufficient_privilege', hint = 'Grant EXECUTE on it.';
  elsif not (select rolcanlogin from pg_roles where rolname = registrar) then
    raise exception
      'queue "%": role "%" cannot log in, and a callback runs logged in as its registrar',
      q.name, registrar
      using errcode = 'AQ312', hint = 'Register it as a role with LOGIN.';
  end if;
end $$;
