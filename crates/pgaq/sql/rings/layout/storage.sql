create or replace function pgaq_private.ring_counter(name text) returns regclass
language plpgsql as $$
begin
  execute format('create sequence pgaq_store.%I minvalue 0', name);
  perform setval(format('pgaq_store.%I', name), 0);
  return format('pgaq_store.%I', name)::regclass;
end $$;

create or replace function pgaq_private.create_ring_tables(r pgaq_private.rings) returns void
language plpgsql set default_tablespace = '' as $$
declare
  t record;
begin
  for t in select * from pgaq_private.ring_parts(r) loop
    perform set_config('default_tablespace', coalesce(t.tablespace, ''), true);
    -- Vacuum has nothing to do in a table that is only filled and truncated, and its lock is in the way.
    execute format('create table %s %s with (autovacuum_vacuum_insert_threshold = -1, toast.autovacuum_vacuum_insert_threshold = -1)',
      t.relation, case t.part
        when 'journal' then '(lane int, version bigint, unread int8multirange not null, primary key (lane, version))'
        else 'of pgaq_private.ring_entry (primary key (pos))' end);
  end loop;
end $$;
