-- Writes pgaq_store.NAME for each entry point of a family. It has the model's parameters and
-- result, and calls the copy that belongs to its first argument:
--
--   if ring_id = 3 then return pgaq_store.r3_NAME($1, $2); end if;
--   if ring_id = 7 then return pgaq_store.r7_NAME($1, $2); end if;
--   execute format('select * from pgaq_store.r%s_NAME($1, $2)', ring_id) into answer using $1, $2;
--
-- The last branch is dynamic, because an open transaction can see a new member and still have the
-- entry point as it was before.
create or replace function pgaq_private.generate_entry_points(family text)
returns void language plpgsql set check_function_bodies = off as $$
declare
  members constant int[] := pgaq_private.store_members(family);
  entry record;
  model pg_proc;
  settings text[];
begin
  for entry in
    select listed.name, listed.planner, f.oid
    from (
      select * from pgaq_private.store_entry_points() where family = 't'
      union all
      select * from pgaq_private.ring_entry_points() where family = 'r') listed
      left join pgaq_private.store_functions(pgaq_private.store_model_prefix(family)) f using (name)
  loop
    select * into model from pg_proc where oid = entry.oid;
    settings := pgaq_private.store_planner_settings(entry.planner);
    if not found or settings is null then
      raise exception 'the store''s entry point "%" has no model, or no planner settings',
        entry.name using errcode = 'undefined_function', hint = 'Run `pgaq install`.';
    end if;

    if entry.planner = 'inserts' and model.proargnames[1] = 'table_id' then
      -- Most messages go to table 1. Inlined in the caller, this spares them one PL/pgSQL call.
      perform pgaq_private.define_entry_point(entry.name, model, 'sql', '{}', format(
        'select case when $1 = 1 then pgaq_store.t1_%s(%s) else pgaq_store.any_%1$s(%2$s) end',
        entry.name, pgaq_private.entry_point_arguments(model)));
      perform pgaq_private.define_entry_point('any_' || entry.name, model, 'plpgsql', settings,
        pgaq_private.entry_point_body(family, entry.name, model, members));
    else
      perform pgaq_private.define_entry_point(entry.name, model, 'plpgsql', settings,
        pgaq_private.entry_point_body(family, entry.name, model, members));
    end if;
  end loop;

  -- This is the last step in making a queue table or a ring.
  perform pgaq_private.revoke_defaults_from_new('pgaq_store');
end $$;

-- Creates or replaces a function of pgaq_store that is called as the model is.
create or replace function pgaq_private.define_entry_point(
  name text, model pg_proc, language text, settings text[], body text
) returns void language plpgsql as $$
begin
  execute format('create or replace function pgaq_store.%s(%s) returns %s language %s %s %s as %L',
    name, pg_get_function_arguments(model.oid), pg_get_function_result(model.oid), language,
    case model.provolatile when 'v' then 'volatile' else 'stable' end,
    (select string_agg('set ' || setting, ' ') from unnest(settings) setting), body);
  execute format('revoke all on function pgaq_store.%s(%s) from public',
    name, pg_get_function_identity_arguments(model.oid));
end $$;

-- The arguments to pass on: $1, $2 and so on.
create or replace function pgaq_private.entry_point_arguments(model pg_proc)
returns text language sql immutable as $$
  select string_agg('$' || n::text, ', ' order by n) from generate_series(1, model.pronargs) n
$$;

-- A static branch for each member, and then the dynamic one.
create or replace function pgaq_private.entry_point_body(
  family text, name text, model pg_proc, members int[]
) returns text language plpgsql stable as $$
declare
  member constant text := case model.proargnames[1] when 'q' then 'q.table_id' else '$1' end;
  arguments constant text := pgaq_private.entry_point_arguments(model);
  -- The member's id goes in place of the %s that is left in it.
  call constant text := format('pgaq_store.%s%%s_%s(%s)', family, name, arguments);
  dynamic constant text := format('execute format(%L, %s)', 'select * from ' || call, member);
begin
  if model.proretset then
    return format(e'begin\n%sreturn query %s using %s;\nend',
      pgaq_private.entry_point_branches(
        member, members, format('return query select * from %s; return;', call)),
      dynamic, arguments);
  end if;
  return format(e'declare\n  answer %s;\nbegin\n%s%s into answer using %s;\nreturn answer;\nend',
    pg_get_function_result(model.oid),
    pgaq_private.entry_point_branches(member, members, format('return %s;', call)),
    dynamic, arguments);
end $$;

-- A binary search for `member` among ids in ascending order, since there can be thousands. It runs
-- `statement` with the id that it finds in place of %s.
create or replace function pgaq_private.entry_point_branches(member text, ids int[], statement text)
returns text language plpgsql immutable as $$
declare
  few constant int := 4;  -- so many are as quickly tried in turn
  half constant int := cardinality(ids) / 2;
begin
  if cardinality(ids) <= few then
    return (
      select string_agg(
        format(e'if %s = %s then %s end if;\n', member, id, format(statement, id)), '' order by id)
      from unnest(ids) id);
  end if;
  return format(e'if %s <= %s then\n%selse\n%send if;\n', member, ids[half],
    pgaq_private.entry_point_branches(member, ids[:half], statement),
    pgaq_private.entry_point_branches(member, ids[half + 1:], statement));
end $$;
