create or replace function pgaq.housekeep(queue text) returns bigint
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'manage');
  c record;
  live nummultirange;
  changed bigint := 0;
begin
  if not pg_try_advisory_xact_lock(pgaq_private.lock_class('housekeeping'), q.id) then
    return 0;  -- another daemon is at it
  elsif q.kind = 'ring' then
    return pgaq_private.ring_housekeep(q);
  end if;

  for c in select lane, address from pgaq_private.consumers_of(q) loop
    live := pgaq_store.keep_floor(q, c.lane);
    if c.address is null then
      changed := changed + pgaq_store.store_failures(q, c.lane, pgaq_store.likely_failures(q, c.lane, live), only_dead => false);
    else
      changed := changed + pgaq_private.housekeep_route(q, c.lane, live);
    end if;
    changed := changed + pgaq_store.sweep_retained(q, c.lane);
  end loop;

  -- A table's chores go with its exception queue, and the database's with the default table's.
  if exists (select from pgaq_private.queue_tables where id = q.table_id and exception_queue_id = q.id) then
    changed := changed + pgaq_store.sweep_table(q) + case q.table_id when 1 then pgaq_private.sweep_catalog() else 0 end;
  end if;
  return changed;
end $$;
comment on function pgaq.housekeep is 'One bounded round of housekeeping for a queue; says how many rows it changed';
