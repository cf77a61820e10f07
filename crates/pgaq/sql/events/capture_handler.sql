-- The function that a capture's triggers call.
--
-- The simple way is one function of pgaq's own. With the writer's rights, every role that writes
-- to the table would need the enqueue right, and could forge events. With the rights of pgaq's
-- owner, it would lend those to any cast to JSON that the table's owner has written. So each owner
-- of captured tables gets a definer function of its own, in their schema.
--
-- An upgrade cannot replace those functions. So they do only what no other function can, which is
-- to read the transition tables, and the two functions that they call must keep their parameters.
create or replace function pgaq_gate.capture_handler_body() returns text
language sql immutable as $$
  select $body$
-- Made by pgaq.capture_table, and removed by pgaq.uncapture_table.
declare
  olds refcursor;
  news refcursor;
  are_pairs boolean := false;
begin
  if tg_op in ('UPDATE', 'DELETE') then
    open olds no scroll for execute pgaq_gate.capture_query(tg_relid, tg_argv, 'old_rows');
  end if;
  if tg_op in ('INSERT', 'UPDATE') then
    open news no scroll for execute pgaq_gate.capture_query(tg_relid, tg_argv, 'new_rows');
  end if;
  if tg_op = 'UPDATE' then
    are_pairs := (select count(*) from old_rows) = (select count(*) from new_rows);
  end if;
  perform pgaq_gate.enqueue_changes(tg_relid, tg_argv, tg_op, olds, news, are_pairs);
  return null;
end
$body$
$$;

create or replace function pgaq_gate.ensure_capture_handler(source regclass)
returns regproc language plpgsql as $$
declare
  t constant pg_class := (select c from pg_class c where c.oid = source);
  handler constant text := format('%s.%I()',
    t.relnamespace::regnamespace, ('pgaq_capture_as_' || pg_get_userbyid(t.relowner))::name);
begin
  if not exists (
    select from pg_proc
    where oid = to_regprocedure(handler) and proowner = t.relowner
      and prosrc = pgaq_gate.capture_handler_body())
  then
    -- The settings keep a value's JSON from depending on who wrote the row.
    execute format($create$
      create or replace function %s returns trigger language plpgsql security definer
      set search_path = pg_catalog, pg_temp set timezone = 'UTC' set datestyle = 'ISO'
      set intervalstyle = 'postgres' set extra_float_digits = 1 set bytea_output = 'hex' as %L
      $create$, handler, pgaq_gate.capture_handler_body());
    execute format('revoke all on function %s from public', handler);
    execute format('alter function %s owner to %s', handler, t.relowner::regrole);
  end if;
  return handler::regprocedure;
end $$;

-- Those of the caller's that no trigger needs, such as one whose table has been dropped.
create or replace function pgaq_gate.drop_unused_capture_handlers()
returns void language plpgsql as $$
declare
  handler regprocedure;
begin
  for handler in
    select p.oid from pg_proc p
    where starts_with(p.proname, 'pgaq_capture_as_') and p.prorettype = 'trigger'::regtype
      and pg_has_role(p.proowner, 'usage') and has_schema_privilege(p.pronamespace, 'usage')
      and not exists (select from pg_trigger where tgfoid = p.oid)
  loop
    execute format('drop function %s', handler);
  end loop;
end $$;
