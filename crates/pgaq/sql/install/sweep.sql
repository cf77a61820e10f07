-- Drops the functions that an upgrade retired, once no call can still be running one of them or
-- be on its way to one. If that takes too long, they are left for the next install.
do $pgaq_sweep$
declare
  patience constant interval := '3 s';
  -- Each dropped function takes a place in the server's lock table until the commit.
  most_copies constant int := 2000;
  callers_role constant text := pg_catalog.current_setting('role');
  callers_path constant text := pg_catalog.current_setting('search_path');
  deadline constant timestamptz := pg_catalog.clock_timestamp() + patience;
  retired text[];
  uncommitted boolean;
  older text[];
  routines text;
begin
  set local search_path = pg_catalog, pg_temp;
  perform set_config('role', pg_get_userbyid(nspowner), true)
  from pg_namespace where nspname = 'pgaq_private';

  -- 1. What to drop. Other functions may depend on each other, so only copies are left for later.
  select array_agg(signature), bool_or(retired_by = pg_current_xact_id_if_assigned())
  into retired, uncommitted
  from (
    select *, count(*) filter (where signature ^@ 'pgaq_store.') over (order by signature)
    from pgaq_private.retired_functions
  ) listed (signature, retired_by, copies)
  where copies <= most_copies;

  -- 2. Wait for the transactions that are open. Until the upgrade commits, any connection can
  --    start an old call, so inside the upgrade's own transaction there must be none.
  while retired is not null loop
    perform pg_stat_clear_snapshot();
    select array_agg(coalesce(l.virtualxid, 'idle')) into older
    from pg_stat_activity a
      left join pg_locks l on l.pid = a.pid and l.virtualxid = l.virtualtransaction
    where a.datname = current_database() and a.usesysid is not null and a.pid <> pg_backend_pid()
      and (uncommitted or l.virtualxid = any(coalesce(older, array[l.virtualxid])));
    exit when older is null or uncommitted or clock_timestamp() > deadline;
    perform pg_sleep(0.02);
  end loop;

  -- 3. Drop them, unless another installer has changed the list meanwhile.
  if retired is not null and older is null then
    perform pgaq_private.lock_catalog();
    select string_agg(id::regprocedure::text, ', ') into routines
    from pgaq_private.retired_function_ids() id where id::regprocedure::text = any(retired);
    delete from pgaq_private.retired_functions where signature = any(retired);
    if routines is not null then
      execute 'drop routine ' || routines;
    end if;
  end if;

  perform set_config('role', callers_role, true), set_config('search_path', callers_path, true);
end $pgaq_sweep$;
