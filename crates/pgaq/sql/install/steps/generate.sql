-- Brings what is generated in line with the definitions just loaded.
create function pgaq_private.installer_generate(with_copies boolean) returns void
language plpgsql as $$
begin
  perform pgaq_private.installer_inline_models();
  perform pgaq_private.installer_split_definers();
  perform pgaq_private.ensure_default_table();

  if with_copies then
    perform pgaq_private.copy_store_functions('t', id) from pgaq_private.queue_tables where id <> 1;
    perform pgaq_private.copy_store_functions('r', id) from pgaq_private.rings;
  end if;
  perform pgaq_private.generate_entry_points('t');
  perform pgaq_private.generate_entry_points('r');
end $$;

-- Replaces each comment `<inline NAME>` in a function of pgaq_gate by the body of the default
-- table's pgaq_store.NAME, which saves a fast path the call. The function must have a variable for
-- each parameter, and returns what that body returns.
create function pgaq_private.installer_inline_models() returns void
language plpgsql as $$
declare
  definition text;
begin
  for definition in
    select replace(pg_get_functiondef(gate.oid), marker[1], model.prosrc || ';')
    from pg_proc gate
      cross join regexp_matches(gate.prosrc, '(-- <inline ([a-z0-9_]+)>)', 'g') marker
      join pgaq_private.store_functions('t1_') listed on listed.name = marker[2]
      join pg_proc model on model.oid = listed.oid
    where gate.pronamespace = 'pgaq_gate'::regnamespace
  loop
    execute definition;
  end loop;
end $$;
