-- Registers the default queue table if the catalog is empty. That is so in the first install, and
-- in a test database that was loaded from a dump without data or had every table truncated.
-- Run under pgaq_private.lock_catalog.
create or replace function pgaq_private.ensure_default_table() returns void
language plpgsql set client_min_messages = warning as $$
begin
  if exists (select from pgaq_private.queues) then
    return;
  end if;
  perform pgaq_private.drop_unlisted_storage();
  perform pgaq_private.delete_message_records();
  delete from pgaq_private.queue_tables;
  -- The default table is number 1. If the catalog is empty only in an old snapshot, that number is
  -- refused, and all of this is undone.
  alter table pgaq_private.queue_tables alter id restart;
  perform pgaq_private.register_table('default', 'jsonb', null);
end $$;

-- With the catalog empty, drops what its queues (qN_), rings (rN_) and queue tables (tN_) owned,
-- since new ones will get the same numbers.
create or replace function pgaq_private.drop_unlisted_storage() returns void
language plpgsql as $$
declare
  numbered constant text := '^(?!t1_)[qrt][1-9][0-9]*_';
  statement text;
begin
  for statement in
    select format('drop %s if exists %s cascade', kind, string_agg(name, ', '))
    from (
      select 'routine', oid::regprocedure::text from pg_proc
      where pronamespace = 'pgaq_store'::regnamespace and proname ~ numbered
      union all
      select case relkind when 'S' then 'sequence' when 'v' then 'view' else 'table' end,
        oid::regclass::text
      from pg_class
      where relnamespace = 'pgaq_store'::regnamespace and relname ~ numbered
        and relkind in ('S', 'v', 'r', 'p')) objects (kind, name)
    group by kind order by kind
  loop
    execute statement;
  end loop;
end $$;
