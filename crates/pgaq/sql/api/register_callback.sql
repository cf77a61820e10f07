-- The name is looked up out here, on the caller's search_path.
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
      pg_catalog.to_regprocedure(procedure || '(pgaq.message, jsonb)'), pg_catalog.to_regprocedure(procedure || '(pgaq.message)'));
  exception when syntax_error or invalid_name or invalid_text_representation then
    null;  -- it is no name, and so no procedure's
  end;
  if resolved is null then
    raise exception 'queue "%": there is no procedure %(pgaq.message) or %(pgaq.message, jsonb)', queue, procedure, procedure
      using errcode = 'AQ311', hint = 'Give its name alone, with its schema if that is not on the search_path.';
  end if;
  perform pgaq_gate.register_callback(queue, resolved, consumer, context, mode, max_parallel);
end $$;
comment on function pgaq.register_callback is 'Has the daemon call a procedure for each message, logged in as the caller';

create or replace function pgaq_gate.register_callback(
  queue text, procedure regprocedure, consumer text, context jsonb, mode text, max_parallel int
) returns void language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_column
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
  registrar constant name := pgaq_private.caller();
  p record;
begin
  select format('%s.%I', pronamespace::regnamespace, proname) as name, pronargs = 2 as takes_context into p
  from pg_proc where oid = procedure and prokind = 'p';
  if not found then
    raise exception 'queue "%": % is not a procedure', queue, procedure
      using errcode = 'AQ311', hint = 'Create it with CREATE PROCEDURE.';
  elsif context is not null and not p.takes_context then
    raise exception 'queue "%": procedure % takes no context', queue, procedure
      using errcode = 'AQ311', hint = 'Give it a second parameter of type jsonb.';
  elsif not has_function_privilege(registrar, procedure, 'execute') then
    raise exception 'queue "%": role "%" may not call %', queue, registrar, procedure
      using errcode = 'insufficient_privilege', hint = 'Grant EXECUTE on it.';
  elsif not (select rolcanlogin from pg_roles where rolname = registrar) then
    raise exception 'queue "%": role "%" cannot log in, and a callback runs logged in as its registrar', queue, registrar
      using errcode = 'AQ312', hint = 'Register it as a role with LOGIN.';
  elsif mode is null or mode not in ('consume', 'notify') then
    raise exception 'queue "%": "%" is not a callback''s mode', queue, mode using errcode = 'AQ006', hint = 'Use consume or notify.';
  elsif (max_parallel between 1 and 64) is not true then
    raise exception 'queue "%": max_parallel is %', queue, max_parallel using errcode = 'AQ006', hint = 'Give 1 to 64.';
  elsif mode = 'notify' and q.kind = 'ring' then
    raise exception 'ring "%" is read in order, not by id', queue using errcode = 'AQ016', hint = 'Use the mode consume.';
  end if;
  perform pgaq_gate.check_limit(queue, 'the context''s size in bytes', pg_column_size(context #> '{}'), 'headers_bytes');

  perform pgaq_private.remove_callback(q, consumer, keep_own => true);
  insert into pgaq_private.callbacks (queue_id, consumer_id, role, procedure, takes_context, context, mode, max_parallel)
  values (q.id, c.id, registrar, p.name, p.takes_context, context, mode, max_parallel)
  on conflict (queue_id, coalesce(consumer_id, 0)) do update set (role, procedure, takes_context, context, mode, max_parallel, last_error) =
    (excluded.role, excluded.procedure, excluded.takes_context, excluded.context, excluded.mode, excluded.max_parallel, null);
end $$;
