-- For each entry point, writes pgaq_store.NAME,
-- which calls the copy that belongs to the queue's table. The last branch is dynamic, because an
-- open transaction can see a new table and the old branches. Run under pgaq_private.lock_catalog.
create or replace function pgaq_private.generate_branches() returns void
language plpgsql as $$
declare
  source record;
  branches text;
begin
  for source in
    select entry.name, entry.planner, p.proretset, p.provolatile,
      case p.proargnames[1] when 'table_id' then '$1' else 'q.table_id' end as table_id,
      pg_get_function_arguments(p.oid) as parameters,
      pg_get_function_identity_arguments(p.oid) as signature,
      pg_get_function_result(p.oid) as result,
      (select string_agg('$' || n, ', ') from generate_series(1, p.pronargs) n) as arguments
    from pgaq_private.store_entry_points() entry
      join pg_proc p on p.pronamespace = 'pgaq_store'::regnamespace and p.proname = 't1_' || entry.name
    where p.oid not in (select pgaq_private.retired_function_ids())
  loop
    select string_agg(format(
      case when source.proretset then 'if %4$s = %1$s then return query select * from pgaq_store.t%1$s_%2$s(%3$s); return; end if;'
           else 'if %4$s = %1$s then return pgaq_store.t%1$s_%2$s(%3$s); end if;' end,
      id, source.name, source.arguments, source.table_id), e'\n  ' order by id)
    into branches from pgaq_private.queue_tables;

    execute format($ddl$
      create or replace function pgaq_store.%s(%s) returns %s language plpgsql %s %s as %L;
      revoke all on function pgaq_store.%1$s(%7$s) from public;
    $ddl$, source.name, source.parameters, source.result,
      case source.provolatile when 'v' then 'volatile' else 'stable' end,
      case when source.planner = 'reads' then
        'set enable_seqscan = off set enable_bitmapscan = off set jit = off set plan_cache_mode = force_generic_plan' end,
      format(
        case when source.proretset then
          e'begin\n  %1$s\n  return query execute format(''select * from pgaq_store.t%%s_%2$s(%3$s)'', %5$s) using %3$s;\nend'
        else
          e'declare answer %4$s;\nbegin\n  %1$s\n  execute format(''select pgaq_store.t%%s_%2$s(%3$s)'', %5$s) into answer using %3$s;\n  return answer;\nend'
        end, branches, source.name, source.arguments, source.result, source.table_id),
      source.signature);
  end loop;
end $$;
