-- Static SQL is a third faster than EXECUTE, so each queue table has its own copy of the store
-- functions. Those of the default table, pgaq_store.t1_*, are the source.
create or replace function pgaq_private.copy_store_functions(table_id int) returns void
language plpgsql set check_function_bodies = off as $$
declare
  definition text;
  copy regprocedure;
begin
  for definition in
    select pg_get_functiondef(oid) from pg_proc
    where pronamespace = 'pgaq_store'::regnamespace and starts_with(proname, 't1_')
      and oid not in (select pgaq_private.retired_function_ids())
  loop
    execute replace(definition, 'pgaq_store.t1_', format('pgaq_store.t%s_', table_id));
  end loop;
  for copy in
    select oid from pg_proc
    where pronamespace = 'pgaq_store'::regnamespace and starts_with(proname, format('t%s_', table_id))
  loop
    execute format('revoke all on function %s from public', copy);
  end loop;
end $$;
